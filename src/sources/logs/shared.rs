//! What the tasks of this source have in common, and what they tell the engine about its health.

use std::{collections::HashMap, sync::Arc};

use tokio::sync::{Mutex, Semaphore};

use crate::{
    model::{LogOrigin, Observation, SkipReason, Skipped, Source},
    pipeline::{Sink, now},
    sources::{cluster::Api, decode::log::Markers},
};

pub struct Shared {
    pub api: Api,
    pub sink: Sink,
    pub markers: Arc<Markers>,
    /// A permit for each log that is followed.
    pub streams: Semaphore,
    health: Mutex<Health>,
}

/// How one container's log is doing.
#[derive(Clone, Copy, PartialEq)]
pub enum StreamState {
    Idle,
    /// It is read, but no profile knows it, so its silence says nothing.
    Unrecognized,
    Measured,
    Failing,
}

#[derive(Default)]
struct Health {
    /// Watches of pods that do not work.
    blind_watches: usize,
    /// How many of each pod's containers are measured.
    measured: HashMap<LogOrigin, usize>,
    unrecognized: usize,
    failing: usize,
    up: bool,
}

impl Shared {
    pub fn new(api: Api, sink: Sink, markers: Arc<Markers>, max_streams: usize) -> Self {
        Self { api, sink, markers, streams: Semaphore::new(max_streams), health: Mutex::default() }
    }

    /// Tells the engine that this source is configured.
    pub async fn start(&self, up: bool) {
        self.health.lock().await.up = up;
        self.sink.send(Observation::SourceState { time: now(), source: Source::Logs, up }).await;
    }

    /// One watch of pods has ceased to work, or works again.
    pub async fn set_blind(&self, blind: bool) {
        let mut health = self.health.lock().await;
        if blind {
            health.blind_watches += 1;
        } else {
            health.blind_watches -= 1;
        }
        self.announce(&mut health).await;
    }

    pub async fn change_stream(&self, origin: &LogOrigin, from: StreamState, to: StreamState) {
        let mut health = self.health.lock().await;
        let step = |state: StreamState| isize::from(to == state) - isize::from(from == state);
        health.failing = health.failing.saturating_add_signed(step(StreamState::Failing));
        health.unrecognized = health.unrecognized.saturating_add_signed(step(StreamState::Unrecognized));
        let before = health.measured.remove(origin).unwrap_or(0);
        let after = before.saturating_add_signed(step(StreamState::Measured));
        if after > 0 {
            health.measured.insert(origin.clone(), after);
        }
        if (before > 0) != (after > 0) {
            self.sink.send(Observation::LogStream { time: now(), origin: origin.clone(), open: after > 0 }).await;
        }
        self.announce(&mut health).await;
    }

    /// One pod on a lost node does not bring the source down: its own count is then absent.
    async fn announce(&self, health: &mut Health) {
        let reads_any = health.unrecognized > 0 || !health.measured.is_empty();
        let up = health.blind_watches == 0 && (health.failing == 0 || reads_any);
        if std::mem::replace(&mut health.up, up) != up {
            self.sink.send(Observation::SourceState { time: now(), source: Source::Logs, up }).await;
        }
    }

    pub async fn skip(&self, reason: SkipReason, place: String) {
        self.sink.send(Observation::Skipped(Skipped { source: Source::Logs, reason, count: 1, place })).await;
    }
}
