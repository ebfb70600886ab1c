//! Keeps a follower on each container of the pods that one watch shows.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use tokio::{sync::watch, task::JoinSet};

use super::{
    follower::Follower,
    pod::{Pod, Run},
    shared::Shared,
};
use crate::{
    model::{Action, Name, SkipReason, Time, WatchState},
    pipeline::now,
    sources::cluster::{Phase, Subscription, Target, Update, Watches},
};

/// Pods of one watch whose containers are followed or wait their turn.
const MAX_PODS: usize = 2_000;

pub struct PodWatcher {
    shared: Arc<Shared>,
    subscription: Subscription,
    path: String,
    /// Logs are read from this moment on.
    since: Time,
    is_blind: bool,
    has_warned: bool,
    /// By the pod's uid, then the container's name. A follower ends once its sender is dropped.
    pods: HashMap<Name, HashMap<Name, watch::Sender<Run>>>,
    /// Those of `pods` that the list under way has not shown yet.
    unlisted: HashSet<Name>,
    followers: JoinSet<()>,
}

impl PodWatcher {
    pub fn new(shared: Arc<Shared>, watches: &Watches, target: Target, since: Time) -> Self {
        Self {
            shared,
            path: target.path.clone(),
            subscription: watches.subscribe(target),
            since,
            is_blind: false,
            has_warned: false,
            pods: HashMap::new(),
            unlisted: HashSet::new(),
            followers: JoinSet::new(),
        }
    }

    pub async fn run(mut self) {
        while let Some(update) = self.subscription.updates.recv().await {
            self.handle(update).await;
        }
    }

    pub async fn set_blind(&mut self, blind: bool) {
        if std::mem::replace(&mut self.is_blind, blind) != blind {
            self.shared.set_blind(blind).await;
        }
    }

    async fn handle(&mut self, update: Update) {
        match update {
            Update::Object(action, object) => match serde_json::from_slice(&object) {
                Ok(pod) => self.handle_pod(action, &pod).await,
                Err(_) => self.shared.skip(SkipReason::Malformed, self.path.clone()).await,
            },
            Update::Skipped(reason, place) => self.shared.skip(reason, place).await,
            Update::State(WatchState::Listing { .. }) => self.unlisted = self.pods.keys().cloned().collect(),
            Update::State(WatchState::Synced) => {
                self.pods.retain(|uid, _| !self.unlisted.contains(uid));
                if self.pods.is_empty() {
                    tracing::warn!(path = self.path, "no running pod has a log to read yet; check --logs.selector");
                }
            }
            Update::Phase(phase) => self.handle_phase(phase).await,
            Update::State(_) | Update::Gap => {}
        }
    }

    async fn handle_phase(&mut self, phase: Phase) {
        self.set_blind(phase != Phase::Watching).await;
        let problem = match phase {
            Phase::Forbidden => "not permitted; grant list and watch on pods (chart value logs.namespaces)".into(),
            Phase::Failing(failure) if failure.code() == Some(400) => format!("{failure}; check --logs.selector"),
            Phase::Watching => {
                self.has_warned = false;
                return;
            }
            // Trouble with the server is logged where it is met.
            _ => return,
        };
        if !std::mem::replace(&mut self.has_warned, true) {
            tracing::warn!(path = self.path, "cannot find the pods whose logs to read: {problem}");
        }
    }

    async fn handle_pod(&mut self, action: Action, pod: &Pod) {
        self.unlisted.remove(&pod.metadata.uid);
        match action {
            Action::Deleted => {
                self.pods.remove(&pod.metadata.uid);
            }
            // A new pod has no containers yet. One that has was relabelled, and may have been read before.
            Action::Added => self.follow_containers(pod, now()).await,
            Action::Listed | Action::Modified => self.follow_containers(pod, self.since).await,
        }
    }

    /// A container that is new to us is read from `since` on.
    async fn follow_containers(&mut self, pod: &Pod, since: Time) {
        while self.followers.try_join_next().is_some() {}
        let uid = &pod.metadata.uid;
        for container in pod.containers() {
            if let Some(run) = self.pods.get(uid).and_then(|containers| containers.get(&container.name)) {
                run.send_if_modified(|run| std::mem::replace(run, container.run()) != *run);
            } else if container.has_run_since(since) {
                if self.pods.len() >= MAX_PODS && !self.pods.contains_key(uid) {
                    self.shared.skip(SkipReason::Overload, format!("{}, past {MAX_PODS} pods", self.path)).await;
                    return;
                }
                let (sender, run) = watch::channel(container.run());
                self.pods.entry(uid.clone()).or_default().insert(container.name.clone(), sender);
                self.followers.spawn(Follower::new(self.shared.clone(), pod, &container.name, since).follow(run));
            }
        }
    }
}
