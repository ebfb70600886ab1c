//! Lists and watches everything that the API server serves.
//!
//! The `supervisor` turns `discovery` and a `scope` into one `watcher` for each resource. A watcher takes turns at
//! `list` and `stream`, and tells the rest of the program through its `reporter` and `output`.
//! `health` notices outages for all.

mod api;
mod backoff;
mod discovery;
mod failure;
mod health;
mod kubeconfig;
mod list;
mod output;
mod page;
mod plugin;
mod proxy;
mod reporter;
mod resolve;
mod scope;
mod shared;
mod status;
mod stream;
mod supervisor;
mod version;
mod watcher;

use std::{convert::Infallible, sync::Arc, time::Instant};

use anyhow::Result;
pub use api::{Api, Reply};
pub use backoff::Backoff;
pub use failure::Failure;
use output::Output;
pub use output::Update;
pub use resolve::{exists, find_resource};
pub use scope::{Scope, Target, select};
use shared::Shared;
pub use status::{Phase, Status, some_of};
use tokio::{
    sync::{mpsc, watch},
    task::JoinSet,
};

use crate::{
    model::{Observation, Source},
    pipeline::{Sink, now},
};

#[derive(Clone)]
pub struct Watches {
    shared: Arc<Shared>,
    scope: Scope,
}

impl Watches {
    pub fn new(api: Api, scope: Scope, sink: Sink) -> Self {
        Self { shared: Arc::new(Shared::new(api, sink)), scope }
    }

    /// Lists and watches `target` for the caller alone, until the subscription is dropped. It takes its turn with the
    /// other watches and waits out their outages, but the engine and the status hear nothing of it.
    pub fn subscribe(&self, target: Target) -> Subscription {
        let (output, updates) = Output::channel();
        let watcher = watcher::Watcher::new(self.shared.clone(), target, output);
        Subscription { updates, _watcher: JoinSet::from_iter([watcher.run()]) }
    }

    pub fn status(&self) -> watch::Receiver<Status> {
        self.shared.status.subscribe()
    }

    /// Asks the API server now whether it is there, and notes the answer in the status.
    pub async fn probe(&self) {
        health::ask(&self.shared).await;
    }

    /// Looks for new resources now. Returns what holds of the status once they are watched.
    pub fn rediscover(&self) -> impl Fn(&Status) -> bool + use<> {
        let asked = Instant::now();
        self.shared.rediscover.notify_one();
        move |status| status.discovered >= Some(asked) && status.is_settled()
    }

    /// Runs until it is dropped, or until credentials are refused that have never worked.
    pub async fn run(self) -> Result<Infallible> {
        let Self { shared, scope } = self;
        // A shell's limit of 1,024 is less than some clusters have resources.
        if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
            tracing::debug!(%error, "cannot raise the limit on open files");
        }
        shared.sink.send(Observation::SourceState { time: now(), source: Source::Watch, up: false }).await;
        tokio::select! {
            outcome = supervisor::Supervisor::new(shared.clone(), scope).run() => outcome,
            never = health::probe(&shared) => Ok(never),
            never = announce_readiness(&shared) => Ok(never),
        }
    }
}

pub struct Subscription {
    pub updates: mpsc::Receiver<Update>,
    _watcher: JoinSet<()>,
}

/// Through the queue, so that the exporter is ready only once the engine has seen the first lists.
async fn announce_readiness(shared: &Shared) -> Infallible {
    let (mut status, mut said, mut was_ready) = (shared.status.subscribe(), None, false);
    loop {
        let pending = status.borrow_and_update().pending(was_ready);
        if pending.is_empty() && !was_ready {
            was_ready = true;
            log_coverage(&status.borrow());
            shared.sink.send(Observation::SourceState { time: now(), source: Source::Watch, up: true }).await;
        }
        if said.as_ref() != Some(&pending) {
            shared.sink.set_pending(pending.clone()).await;
            said = Some(pending);
        }
        // `shared` holds the sender, so this cannot fail.
        let _ = status.changed().await;
    }
}

fn log_coverage(status: &Status) {
    let watched = status.those(|phase| *phase == Phase::Watching).len();
    let forbidden = status.those(|phase| *phase == Phase::Forbidden);
    tracing::info!(resources = watched, "watching");
    if !forbidden.is_empty() {
        tracing::info!(
            "not permitted to watch {}: grant list and watch (chart value rbac.extraApiGroups), or pass -n",
            some_of(&forbidden)
        );
    }
}
