//! Keeps one watcher running for each resource in scope, as CRDs come, go and change version.

use std::{
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use tokio::{
    task::JoinHandle,
    time::{sleep, timeout},
};

use super::{
    backoff::{BACKOFF, Backoff},
    discovery::{Catalog, Discovery},
    failure::Failure,
    output::Output,
    scope::{Scope, Target},
    shared::Shared,
    status::Phase,
    version::ServerVersion,
    watcher::Watcher,
};
use crate::model::{ClusterInfo, Resource, WatchState};

/// Discovery runs when a CRD changes or a watch meets a 404, and for those who may not watch CRDs, on a timer.
/// Both pauses are per request: an unchanged answer takes two, or before 1.27 one for each group and version.
const REGULAR_PAUSE: Duration = Duration::from_secs(8);
const LONGEST_REGULAR_PAUSE: Duration = Duration::from_secs(300);
const MIN_PAUSE: Duration = Duration::from_millis(100);

/// A CRD that is itself in a loop would otherwise keep discovery running.
const IN_VAIN: Backoff = Backoff::new(Duration::from_millis(200), Duration::from_secs(10));

/// Each takes a connection. Clusters with every Crossplane provider have about 2,000.
const RESOURCES: usize = 5_000;

/// Ends its watcher when dropped.
struct Running {
    target: Target,
    task: JoinHandle<()>,
}

impl Running {
    /// Once this returns, the watcher sends nothing more.
    async fn stop(mut self) {
        self.task.abort();
        let _cancelled = (&mut self.task).await;
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub struct Supervisor {
    shared: Arc<Shared>,
    scope: Scope,
    running: BTreeMap<Resource, Running>,
    broken: BTreeSet<String>,
}

impl Supervisor {
    pub fn new(shared: Arc<Shared>, scope: Scope) -> Self {
        Self { shared, scope, running: BTreeMap::new(), broken: BTreeSet::new() }
    }

    /// Fails if credentials have never worked, since waiting will not mend that.
    pub async fn run(mut self) -> Result<Infallible> {
        let mut discovery = Discovery::new(self.shared.api.clone());
        let (mut backoff, mut in_vain, mut has_answered) = (BACKOFF, IN_VAIN, false);
        let mut version = ServerVersion::default();
        loop {
            let began = Instant::now();
            match discovery.run().await {
                Ok(catalog) => {
                    has_answered = true;
                    backoff.reset();
                    let left_out = self.scope.left_out(&catalog);
                    let kubernetes_version = version.get(&self.shared.api).await;
                    self.shared.sink.describe_cluster(ClusterInfo { kubernetes_version, left_out }).await;
                    if self.follow(catalog).await? {
                        in_vain.reset();
                    }
                    self.shared.status.send_modify(|status| status.discovered = Some(began));
                }
                Err(failure) if !has_answered && failure.is_refusal() => return Err(self.shared.api.explain(&failure)),
                Err(failure) => {
                    if self.shared.outage().is_some() {
                        self.shared.end_of_outage().await;
                        backoff.reset();
                    } else if failure.code().is_some() || failure == Failure::Malformed {
                        tracing::warn!("cannot discover resources: {failure}; retrying");
                    }
                    sleep(backoff.after(&failure)).await;
                    continue;
                }
            }
            let regular = (REGULAR_PAUSE * discovery.cost()).min(LONGEST_REGULAR_PAUSE);
            match timeout(regular, self.shared.rediscover.notified()).await {
                // Discovery learns of a CRD a moment after its watchers do.
                Ok(()) => sleep(MIN_PAUSE * discovery.cost() + in_vain.next()).await,
                Err(_) => in_vain.reset(),
            }
        }
    }

    /// Returns whether anything changed.
    async fn follow(&mut self, catalog: Catalog) -> Result<bool> {
        if let Some((resource, _)) = self.running.iter().find(|(_, running)| running.task.is_finished()) {
            bail!("the watch of {resource} stopped on a bug");
        }
        for group in catalog.broken.difference(&self.broken) {
            tracing::warn!(group, "this API group does not answer; see `kubectl get apiservices`");
        }
        let wanted: BTreeMap<_, _> =
            self.scope.targets(&catalog).map(|target| (target.resource.clone(), target)).collect();
        let gone: Vec<_> = self.running.keys().filter(|it| self.is_gone(it, &wanted, &catalog)).cloned().collect();
        self.broken = catalog.broken;
        for resource in &gone {
            self.stop(resource).await;
            self.shared.send_state(resource, WatchState::Gone).await;
            tracing::info!(%resource, "no longer served");
        }
        let is_new = |target: &Target| match self.running.get(&target.resource) {
            Some(running) => running.target != *target && !self.broken.contains(target.resource.group()),
            None => true,
        };
        let mut new: Vec<_> = wanted.into_values().filter(is_new).collect();
        for target in &new {
            self.stop(&target.resource).await;
        }
        // Built-in groups first, should there be no room for all.
        new.sort_by_key(|target| target.resource.group().contains('.') && !target.resource.ends_with(".k8s.io"));
        if new.len() > RESOURCES - self.running.len() {
            tracing::warn!("only {RESOURCES} resources are watched: choose them with `resources` in the config file");
            new.truncate(RESOURCES - self.running.len());
        }
        let changed = !(gone.is_empty() && new.is_empty());
        self.start(new, &gone);
        Ok(changed)
    }

    /// A server that is starting leaves CRDs out of discovery for a moment, so the resource's own URL must agree.
    fn is_gone(&self, resource: &Resource, wanted: &BTreeMap<Resource, Target>, catalog: &Catalog) -> bool {
        !wanted.contains_key(resource)
            && !catalog.broken.contains(resource.group())
            && matches!(self.shared.status.borrow().phase(resource), Some(Phase::Missing | Phase::Forbidden))
    }

    async fn stop(&mut self, resource: &Resource) {
        if let Some(running) = self.running.remove(resource) {
            running.stop().await;
        }
    }

    fn start(&mut self, targets: Vec<Target>, gone: &[Resource]) {
        // In one step, so that nobody takes a part of the resources for all of them.
        self.shared.status.send_modify(|status| {
            let resources = status.resources.get_or_insert_default();
            resources.retain(|resource, _| !gone.contains(resource));
            resources.extend(targets.iter().map(|target| (target.resource.clone(), Phase::Starting)));
            status.gaps.retain(|resource| !gone.contains(resource));
            status.namespaced.retain(|resource| !gone.contains(resource));
            status.namespaced.extend(targets.iter().filter(|it| it.namespaced).map(|it| it.resource.clone()));
        });
        for target in targets {
            tracing::debug!(path = target.path, "starting to watch");
            let task = tokio::spawn(Watcher::new(self.shared.clone(), target.clone(), Output::Engine).run());
            self.running.insert(target.resource.clone(), Running { target, task });
        }
    }
}
