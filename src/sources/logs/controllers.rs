//! Watches each pod that the engine takes for a controller's, by its name. Other pods are never asked for.

use std::{collections::HashSet, sync::Arc};

use tokio::task::JoinSet;

use super::{
    pods::{ControllerPods, PodWatcher},
    shared::Shared,
};
use crate::{
    model::{ObjectRef, SkipReason},
    pipeline::now,
    sources::cluster::{Target, Watches, select},
};

/// A controller is found once it has written or led, so its log is read from this long before.
const LOOK_BACK_SECONDS: f64 = 600.0;

/// Each takes a connection to the API server.
const MAX_WATCHES: usize = 500;

pub struct Finder {
    pub shared: Arc<Shared>,
    pub watches: Watches,
    pub found: ControllerPods,
    /// `None` stands for all namespaces.
    pub namespaces: Vec<Option<String>>,
    pub selector: Option<String>,
}

impl Finder {
    /// Ends with the engine.
    pub async fn run(mut self) {
        let started = now();
        let mut watched = HashSet::new();
        let mut tasks = JoinSet::new();
        loop {
            tokio::select! {
                Some(Ok(pod)) = tasks.join_next() => {
                    watched.remove(&pod);
                }
                changed = self.found.changed() => if changed.is_err() {
                    return;
                },
            }
            let found = self.found.borrow_and_update().clone();
            for pod in found {
                if watched.contains(&pod) || !self.is_in_scope(&pod) {
                    continue;
                }
                if watched.len() >= MAX_WATCHES {
                    self.shared.skip(SkipReason::Overload, format!("controllers' pods, past {MAX_WATCHES}")).await;
                    break;
                }
                tracing::info!("following the log of {}/{}, which runs a controller", pod.namespace, pod.name);
                let by_name = select("metadata.name", &pod.name);
                let target = Target::pods(Some(&pod.namespace), Some(by_name), self.selector.clone());
                let since = started.max(now().plus_seconds(-LOOK_BACK_SECONDS));
                let watcher = PodWatcher::new(self.shared.clone(), &self.watches, target, since);
                watched.insert(pod.clone());
                tasks.spawn(watcher.run_until_gone(pod, self.found.clone()));
            }
        }
    }

    fn is_in_scope(&self, pod: &ObjectRef) -> bool {
        self.namespaces.iter().any(|namespace| namespace.as_deref().is_none_or(|name| name == &*pod.namespace))
    }
}
