//! What `top`, `explain`, `record` and `check` share: watching for a while, for somebody who is waiting.

use std::{
    convert::Infallible,
    io::{self, Write},
    time::Duration,
};

use anyhow::{Result, anyhow, bail};
use tokio::{
    sync::watch,
    task::JoinHandle,
    time::{sleep, timeout},
};

use super::flags::ClusterFlags;
use crate::{
    model::{Report, Resource, Settings, Source, Thresholds},
    outputs::printable,
    pipeline::Sink,
    sources::cluster::{Api, Phase, Scope, Status, Watches, some_of},
};

/// Unlike `serve`, a command does not wait for an API server that is away.
const GREETING_TIME: Duration = Duration::from_secs(15);

/// After so long, whoever waits is told for what.
const QUIET_WAIT: Duration = Duration::from_secs(3);

/// For one discovery, and the first lists of what it adds.
const CATCH_UP_TIME: Duration = Duration::from_secs(90);

/// For a watch that is only between a 410 and its next list when the time is up.
const MENDING_TIME: Duration = Duration::from_secs(10);

/// Writes that last for less than this are a burst, however short the watch.
const MIN_SUSTAINED_SECONDS: f64 = 10.0;

pub async fn connect(cluster: &ClusterFlags) -> Result<Api> {
    let api = cluster.api().await?;
    api.greet(GREETING_TIME).await.map_err(|failure| api.explain(&failure))?;
    Ok(api)
}

/// A misspelt namespace is empty, and would pass for a healthy one. Those who may not ask get the benefit of the doubt.
pub async fn require_namespace(api: &Api, namespace: Option<&str>) -> Result<()> {
    let Some(name) = namespace else { return Ok(()) };
    match api.get(&format!("/api/v1/namespaces/{name}")).await {
        Err(failure) if failure.code() == Some(404) => {
            bail!("there is no namespace {name:?}: check -n against `kubectl get namespaces`")
        }
        _ => Ok(()),
    }
}

/// Lets a loop show within `duration`, unless the config file has its own idea of what is sustained.
pub fn fit_thresholds(settings: &mut Settings, duration: Duration) {
    let sustained = &mut settings.thresholds.sustained_seconds;
    if *sustained == Thresholds::default().sustained_seconds {
        *sustained = sustained.min((duration.as_secs_f64() * 2.0 / 3.0).max(MIN_SUSTAINED_SECONDS));
    }
}

/// A remark for the person waiting. It goes to stderr, since it is no result.
pub fn say(remark: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(remark));
}

/// The commands that let USER watch `resource`.
pub fn grant(resource: &str, namespace: Option<&str>) -> String {
    let (role, place) = namespace.map_or(("clusterrole", String::new()), |name| ("role", format!(" -n {name}")));
    let name = format!("watch-{resource}");
    format!(
        "an administrator can allow it with `kubectl create {role} {name} --verb=list,watch --resource={resource}{place} \
         && kubectl create {role}binding {name} --{role}={name} --user=USER{place}`, \
         where USER is what `kubectl auth whoami` shows you"
    )
}

pub struct Session {
    api: Api,
    namespace: Option<String>,
    watches: Watches,
    status: watch::Receiver<Status>,
    task: JoinHandle<Result<Infallible>>,
}

impl Session {
    pub fn start(api: Api, scope: Scope, sink: Sink) -> Self {
        let namespace = scope.namespace.clone();
        let watches = Watches::new(api.clone(), scope, sink);
        Self { api, namespace, status: watches.status(), task: tokio::spawn(watches.clone().run()), watches }
    }

    /// Waits until no write can be missed. Fails if nothing can be watched.
    pub async fn ready(&mut self) -> Result<()> {
        let status = self.wait_for(Status::is_settled).await?;
        if !status.those(|phase| *phase == Phase::Watching).is_empty() {
            return Ok(());
        }
        if let Some(trouble) = trouble(&status) {
            bail!("{trouble}");
        }
        let forbidden = status.those(|phase| *phase == Phase::Forbidden);
        Err(self
            .refusal(&forbidden)
            .unwrap_or_else(|| anyhow!("no resource is left to watch: check `resources` in the config file")))
    }

    /// Some clusters let every user watch a few cluster-scoped resources, which says nothing of what goes on in namespaces.
    pub fn require_sight_of_namespaces(&self) -> Result<()> {
        let status = self.status.borrow();
        let is_blind = status.namespaced.iter().all(|resource| status.phase(resource) == Some(&Phase::Forbidden));
        self.refusal(&Vec::from_iter(&status.namespaced)).filter(|_| is_blind).map_or(Ok(()), Err)
    }

    fn refusal(&self, forbidden: &[&Resource]) -> Option<anyhow::Error> {
        let example = forbidden.iter().find(|resource| &****resource == "pods").or(forbidden.first())?;
        let (place, grant) = (self.place(), grant(example, self.namespace.as_deref()));
        Some(anyhow!("you may not list and watch anything in {place}: pass -n with a namespace of yours, or {grant}"))
    }

    /// Waits until resources that were installed a moment ago are watched too.
    pub async fn catch_up(&self) -> Result<()> {
        let (mut status, is_done) = (self.status.clone(), self.watches.rediscover());
        let done = status.wait_for(|status| status.outage.is_some() || is_done(status));
        timeout(CATCH_UP_TIME, done)
            .await
            .map(drop)
            .map_err(|_| anyhow!("the API server did not list its new resources in time"))
    }

    /// Waits for one resource only, and returns how it is doing.
    pub async fn ready_for(&mut self, resource: &Resource) -> Result<Option<Phase>> {
        let has_begun =
            |status: &Status| status.resources.is_some() && status.phase(resource) != Some(&Phase::Starting);
        Ok(self.wait_for(has_begun).await?.phase(resource).cloned())
    }

    async fn wait_for(&mut self, condition: impl Fn(&Status) -> bool) -> Result<Status> {
        let mut status = self.status.clone();
        let is_over = |status: &Status| status.outage.is_some() || condition(status);
        self.during(async {
            tokio::select! {
                _ = status.wait_for(is_over) => return,
                () = sleep(QUIET_WAIT) => {}
            }
            let pending = status.borrow().pending(false);
            pending.iter().for_each(|reason| say(&format!("Waiting for {reason}.")));
            drop(status.wait_for(is_over).await);
        })
        .await?;
        let status = self.status();
        status.outage.as_ref().map_or(Ok(()), |failure| Err(self.api.explain(failure)))?;
        Ok(status)
    }

    /// Watches until `end` does.
    pub async fn during<T>(&mut self, end: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            biased;
            outcome = &mut self.task => Err(outcome.map_or_else(|_| anyhow!("watching stopped on a bug"), Result::unwrap_err)),
            value = end => Ok(value),
        }
    }

    /// Watches for `duration`, or until Ctrl-C.
    pub async fn watch_for(&mut self, duration: Duration, or_until: impl Future<Output = ()>) -> Result<()> {
        self.during(timeout(duration, or_until)).await.map(drop)
    }

    /// The status at the end. A connection that died in the last seconds looks like a quiet cluster, so the server is asked.
    pub async fn last_status(&self) -> Status {
        let is_mending = |phase: &Phase| matches!(phase, Phase::Failing(failure) if failure.is_routine());
        let mut status = self.status.clone();
        drop(timeout(MENDING_TIME, status.wait_for(|status| status.those(is_mending).is_empty())).await);
        if self.status.borrow().outage.is_none() {
            self.watches.probe().await;
        }
        self.status()
    }

    fn status(&self) -> Status {
        self.status.borrow().clone()
    }

    /// Reads like "41 resources in namespace shop".
    pub fn coverage(&self) -> String {
        let watched = self.status.borrow().those(|phase| *phase == Phase::Watching).len();
        format!("{watched} resource{} in {}", if watched == 1 { "" } else { "s" }, self.place())
    }

    fn place(&self) -> String {
        self.namespace.as_ref().map_or("all namespaces".into(), |name| format!("namespace {name}"))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub fn warn_of_trouble(status: &Status) {
    if let Some(trouble) = trouble(status) {
        tracing::warn!("{}", printable(&trouble));
    }
}

/// The engine reports how the watches are now. A verdict on a whole run must own up to any part that was missed.
pub fn mark_blind(report: &mut Report) {
    report.coverage.sources.iter_mut().filter(|health| health.source == Source::Watch).for_each(|it| it.up = false);
}

/// Why writes may have gone unseen. A resource that was forbidden all along is no trouble: reports count those.
pub fn trouble(status: &Status) -> Option<String> {
    let failing = status.those(|phase| matches!(phase, Phase::Failing(_)));
    if let Some(failure) = &status.outage {
        Some(format!("the API server does not serve us ({failure})"))
    } else if let Some(Phase::Failing(failure)) = failing.first().and_then(|resource| status.phase(resource)) {
        let resources = some_of(&failing);
        Some(format!("cannot watch {resources} ({failure}): mend that, or use `resources.exclude` in a config file"))
    } else if !status.gaps.is_empty() {
        Some(format!("writes to {} were missed while the watch was down", some_of(&Vec::from_iter(&status.gaps))))
    } else {
        None
    }
}
