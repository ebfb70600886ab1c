//! Keeps a follower on each container of the pods that one watch shows.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use tokio::{sync::watch, task::JoinSet};

use super::{
    follower::Follower,
    pod::{Pod, Run},
    shared::Shared,
};
use crate::{
    model::{Action, Name, ObjectRef, SkipReason, Time, WatchState},
    pipeline::now,
    sources::cluster::{Phase, Subscription, Target, Update, Watches},
};

/// Pods of one watch whose containers are followed or wait their turn.
const MAX_PODS: usize = 2_000;

/// The pods that the engine takes for controllers'.
pub type ControllerPods = watch::Receiver<BTreeSet<ObjectRef>>;

pub struct PodWatcher {
    shared: Arc<Shared>,
    subscription: Subscription,
    path: String,
    /// Logs are read from this moment on.
    since: Time,
    is_blind: bool,
    has_warned: bool,
    /// The pod that was seen last has ended for good.
    has_ended: bool,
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
            has_ended: false,
            pods: HashMap::new(),
            unlisted: HashSet::new(),
            followers: JoinSet::new(),
        }
    }

    pub async fn run(mut self) {
        while let Some(update) = self.subscription.updates.recv().await {
            let is_synced = matches!(update, Update::State(WatchState::Synced));
            self.handle(update).await;
            if is_synced && self.pods.is_empty() {
                tracing::warn!(path = self.path, "no running pod has a log to read yet; check --logs.selector");
            }
        }
    }

    /// For a watch of one pod, which it returns. A pod that loses its lock is read on, so that no line comes twice.
    pub async fn run_until_gone(mut self, pod: ObjectRef, mut found: ControllerPods) -> ObjectRef {
        while found.borrow_and_update().contains(&pod) || !(self.pods.is_empty() || self.has_ended) {
            tokio::select! {
                Some(update) = self.subscription.updates.recv() => self.handle(update).await,
                Ok(()) = found.changed() => {}
                else => break,
            }
        }
        self.pods.clear();
        while self.followers.join_next().await.is_some() {}
        self.set_blind(false).await;
        pod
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
            Update::State(WatchState::Synced) => self.pods.retain(|uid, _| !self.unlisted.contains(uid)),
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
        self.has_ended = pod.has_ended();
        match action {
            Action::Deleted => {
                self.pods.remove(&pod.metadata.uid);
            }
            // A new pod has no containers yet. One that has was relabelled, and may have been read before.
            Action::Added => self.follow_containers(pod, now()).await,
            Action::Listed | Action::Modified | Action::Saved { .. } => self.follow_containers(pod, self.since).await,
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
