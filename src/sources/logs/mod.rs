//! Follows controllers' logs through the API server.
//!
//! `pods` watches for the containers to read, and starts a `follower` for each. Its `reader` keeps the place in the
//! log from one connection to the next. `controllers` starts such a watch for each pod that the engine names.

mod controllers;
mod follower;
mod pod;
mod pods;
mod reader;
mod shared;

use std::{convert::Infallible, sync::Arc};

use controllers::Finder;
pub use pods::ControllerPods;
use pods::PodWatcher;
use shared::Shared;
use tokio::task::JoinSet;

use super::{
    cluster::{Api, Target, Watches},
    decode::log::Markers,
};
use crate::pipeline::{Sink, now};

pub struct Options {
    /// `None` stands for all namespaces.
    pub namespaces: Vec<Option<String>>,
    pub selector: Option<String>,
    /// Of the pods that these two choose, only these are read.
    pub controllers: Option<ControllerPods>,
    pub max_streams: usize,
    pub markers: Arc<Markers>,
}

/// Runs until it is dropped.
pub async fn follow(options: Options, api: Api, watches: Watches, sink: Sink) -> Infallible {
    let Options { namespaces, selector, controllers, max_streams, markers } = options;
    if namespaces.is_empty() {
        return std::future::pending().await;
    }
    let shared = Arc::new(Shared::new(api, sink, markers, max_streams));
    shared.start(controllers.is_some()).await;
    if let Some(found) = controllers {
        Finder { shared, watches, found, namespaces, selector }.run().await;
        return std::future::pending().await;
    }
    // What was logged before is history, and would look like a burst.
    let started = now();
    let mut watchers = Vec::new();
    for namespace in namespaces {
        let target = Target::pods(namespace.as_deref(), None, selector.clone());
        let mut watcher = PodWatcher::new(shared.clone(), &watches, target, started);
        watcher.set_blind(true).await;
        watchers.push(watcher);
    }
    let _tasks = JoinSet::from_iter(watchers.into_iter().map(PodWatcher::run));
    std::future::pending().await
}
