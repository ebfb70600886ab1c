//! The API server's audit log as it is written: posted to our `webhook`, or appended to a `file`.

mod backups;
mod batch;
mod file;
mod liveness;
mod tail;
mod webhook;

use std::{
    collections::BTreeMap,
    convert::Infallible,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use anyhow::Result;
use liveness::Liveness;
use tail::Tail;
use webhook::Webhook;
pub use webhook::WebhookOptions;

use super::decode::{Recent, audit::Entry};
use crate::{
    model::{Observation, ResourceFilter, SkipReason, Skipped, Source},
    pipeline::{Sink, now},
};

const REPORT_PAUSE: Duration = Duration::from_millis(250);

pub struct Options {
    pub webhook: Option<WebhookOptions>,
    pub file: Option<PathBuf>,
    /// As for watches. Requests elsewhere are left out.
    pub namespace: Option<String>,
    pub resources: ResourceFilter,
}

pub struct Audit {
    webhook: Option<Webhook>,
    tail: Option<Tail>,
    intake: Arc<Intake>,
}

impl Audit {
    /// Fails for whatever only the user can put right.
    pub fn open(options: Options) -> Result<Self> {
        let Options { webhook, file, namespace, resources } = options;
        Ok(Self {
            webhook: webhook.map(Webhook::bind).transpose()?,
            tail: file.map(file::open).transpose()?,
            intake: Arc::new(Intake { namespace, resources, state: Mutex::default() }),
        })
    }

    /// Runs until it is dropped.
    pub async fn run(self, sink: Sink) -> Infallible {
        let Self { webhook, tail, intake } = self;
        if webhook.is_none() && tail.is_none() {
            return std::future::pending().await;
        }
        sink.send(Observation::SourceState { time: now(), source: Source::Audit, up: false }).await;
        let mut tasks = tokio::task::JoinSet::new();
        if let Some(webhook) = webhook {
            tasks.spawn(webhook.serve(intake.clone(), sink.clone()));
        }
        if let Some(tail) = tail {
            let (intake, sink) = (intake.clone(), sink.clone());
            tasks.spawn_blocking(move || file::follow(tail, &intake, &sink));
        }
        intake.report(&sink).await
    }
}

/// What both ways in have in common, so that an entry that comes by both counts once.
struct Intake {
    namespace: Option<String>,
    resources: ResourceFilter,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    seen: Recent,
    liveness: Liveness,
    /// Summed here, so that a flood of refusals takes no room in the queue. Each has the first one's place.
    skipped: BTreeMap<SkipReason, Skipped>,
}

impl Intake {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` for all but a request in scope that has not come before.
    fn admit(&self, entry: Entry) -> Option<Observation> {
        let mut state = self.lock();
        state.liveness.note_entry(Instant::now(), now().seconds_since(entry.time));
        let request = entry.request.filter(|request| {
            self.resources.admits(&request.object.resource)
                && self.namespace.as_deref().is_none_or(|namespace| *namespace == *request.object.namespace)
        })?;
        state.seen.is_new(entry.id).then(|| Observation::Request(Box::new(request)))
    }

    fn note_shipper(&self) {
        self.lock().liveness.note_shipper();
    }

    fn skip(&self, reason: SkipReason, place: impl FnOnce() -> String) {
        let first = || Skipped { source: Source::Audit, reason, count: 0, place: place() };
        self.lock().skipped.entry(reason).or_insert_with(first).count += 1;
    }

    async fn report(&self, sink: &Sink) -> Infallible {
        let mut was_up = false;
        loop {
            tokio::time::sleep(REPORT_PAUSE).await;
            let skipped = std::mem::take(&mut self.lock().skipped);
            for skipped in skipped.into_values() {
                sink.send(Observation::Skipped(skipped)).await;
            }
            let liveness = self.lock().liveness;
            let up = liveness.is_up(Instant::now());
            match (std::mem::replace(&mut was_up, up), up) {
                (false, true) => tracing::info!("audit entries are arriving"),
                (true, false) => {
                    let silence = liveness.allowed_silence();
                    tracing::warn!(
                        "no audit entry for {silence:?}; check the API server's audit flags and log, or the log shipper"
                    )
                }
                _ => continue,
            }
            sink.send(Observation::SourceState { time: now(), source: Source::Audit, up }).await;
        }
    }
}
