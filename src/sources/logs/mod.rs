//! Follows controllers' logs through the API server.
//!
//! `pods` watches for the containers to read, and starts a `follower` for each. Its `reader` keeps the place in the
//! log from one connection to the next.

mod follower;
mod pod;
mod pods;
mod reader;
mod shared;

use std::{convert::Infallible, sync::Arc};

use pods::PodWatcher;
use shared::Shared;
use tokio::task::JoinSet;

use super::{
    cluster::{Api, Target, Watches},
    decode::log::Markers,
};
use crate::{
    model::{Observation, Source},
    pipeline::{Sink, now},
};

pub struct Options {
    /// `None` stands for all namespaces.
    pub namespaces: Vec<Option<String>>,
    pub selector: Option<String>,
    pub max_streams: usize,
    pub markers: Arc<Markers>,
}

/// Runs until it is dropped.
pub async fn follow(options: Options, api: Api, watches: Watches, sink: Sink) -> Infallible {
    let Options { namespaces, selector, max_streams, markers } = options;
    if namespaces.is_empty() {
        return std::future::pending().await;
    }
    sink.send(Observation::SourceState { time: now(), source: Source::Logs, up: false }).await;
    let shared = Arc::new(Shared::new(api, sink, markers, max_streams));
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
