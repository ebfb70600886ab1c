//! Passes on what one resource's watcher learns: objects, gaps and its phase to its output, trouble to the log.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use serde::Deserialize;
use tokio::time::Instant;

use super::{
    failure::Failure,
    output::{Output, Update},
    shared::Shared,
    status::Phase,
};
use crate::model::{Action, Name, Resource, SkipReason, WatchHealth, WatchState};

/// Watches are closed, and new CRDs answer 429, as a matter of course. Trouble shorter than this is not reported.
pub const GRACE: Duration = Duration::from_secs(3);

/// Any edit of a CRD ends its watches, and costs a list after a few 429s. No loop can hide in so short a time.
const HARMLESS_GAP: Duration = Duration::from_secs(10);

/// A server that has just started answers every watch with 403, 410 or 429 for a moment, which is not worth a line each.
const WARN_AFTER: Duration = Duration::from_secs(10);

pub struct Reporter {
    shared: Arc<Shared>,
    output: Output,
    resource: Resource,
    phase: Phase,
    /// What the engine has been told, while that is `Down`.
    down: Option<WatchHealth>,
    /// While the watch is down: the moment from which a new list means that writes were missed.
    gap_from: Option<Instant>,
    was_watching: bool,
    own_trouble_since: Option<Instant>,
    warned: bool,
}

impl Reporter {
    pub fn new(shared: Arc<Shared>, resource: Resource, output: Output) -> Self {
        Self {
            shared,
            output,
            resource,
            phase: Phase::Starting,
            down: None,
            gap_from: None,
            was_watching: false,
            own_trouble_since: None,
            warned: false,
        }
    }

    pub fn is_down(&self) -> bool {
        self.down.is_some()
    }

    pub fn was_watching(&self) -> bool {
        self.was_watching
    }

    pub async fn object(&self, action: Action, object: Bytes) {
        self.send(Update::Object(action, object)).await;
    }

    /// `text` is as much of the object as there is.
    pub async fn skipped(&self, reason: SkipReason, text: &[u8]) {
        let place = format!("{} {}", self.resource, name_in(text).as_deref().unwrap_or("(name unknown)"));
        self.send(Update::Skipped(reason, place)).await;
    }

    pub async fn listing(&mut self, kind: Name) {
        if self.was_watching && self.gap_from.is_some_and(|from| from <= Instant::now()) {
            self.send(Update::Gap).await;
        }
        self.set_state(WatchState::Listing { kind }).await;
    }

    pub async fn synced(&mut self) {
        self.set_state(WatchState::Synced).await;
    }

    pub async fn watching(&mut self) {
        if self.is_down() {
            self.set_state(WatchState::Resumed).await;
        }
        if std::mem::take(&mut self.warned) {
            tracing::info!(resource = %self.resource, "watching again");
        }
        self.was_watching = true;
        self.gap_from = None;
        self.own_trouble_since = None;
        self.set_phase(Phase::Watching).await;
    }

    pub async fn down(&mut self, failure: &Failure) {
        let (health, phase) = match failure.code() {
            Some(403) => (WatchHealth::Forbidden, Phase::Forbidden),
            Some(404) => (WatchHealth::Error, Phase::Missing),
            _ => (WatchHealth::Error, Phase::Failing(failure.clone())),
        };
        // What befalls all resources alike is logged once, elsewhere.
        let is_its_own = match phase {
            Phase::Forbidden => self.was_watching,
            Phase::Failing(Failure::Status { .. } | Failure::Malformed) => self.shared.outage().is_none(),
            _ => false,
        };
        self.own_trouble_since = is_its_own.then(|| self.own_trouble_since.unwrap_or_else(Instant::now));
        let lasts = self.own_trouble_since.is_some_and(|since| since.elapsed() > WARN_AFTER);
        if lasts && !std::mem::replace(&mut self.warned, true) {
            tracing::warn!(resource = %self.resource, "cannot watch: {failure}; retrying");
        }
        if phase == Phase::Forbidden && self.was_watching {
            self.send(Update::Gap).await;
        }
        let gap_from = Instant::now() + if failure.is_routine() { HARMLESS_GAP } else { Duration::ZERO };
        // What is not served is not written to.
        self.gap_from = (phase != Phase::Missing).then(|| self.gap_from.map_or(gap_from, |it| it.min(gap_from)));
        if self.down != Some(health) {
            self.set_state(WatchState::Down(health)).await;
        }
        self.set_phase(phase).await;
    }

    /// Lets discovery confirm a deletion before the engine hears of an error.
    pub async fn missing(&mut self) {
        self.set_phase(Phase::Missing).await;
    }

    /// Waits for `request`, and meanwhile reports a watch that was up as down if that takes long.
    pub async fn while_waiting<T>(&mut self, request: impl Future<Output = T>) -> T {
        let mut request = std::pin::pin!(request);
        if self.phase == Phase::Watching {
            match tokio::time::timeout(GRACE, &mut request).await {
                Ok(answer) => return answer,
                Err(_) => self.down(&Failure::Silent).await,
            }
        }
        request.await
    }

    async fn set_state(&mut self, state: WatchState) {
        self.down = if let WatchState::Down(health) = state { Some(health) } else { None };
        self.send(Update::State(state)).await;
    }

    async fn set_phase(&mut self, phase: Phase) {
        if self.phase != phase {
            self.phase = phase.clone();
            self.send(Update::Phase(phase)).await;
        }
    }

    async fn send(&self, update: Update) {
        self.output.send(&self.shared, &self.resource, update).await;
    }
}

/// The namespace and name in an object that may be cut off. Only an object's own metadata has a uid.
fn name_in(text: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Metadata {
        namespace: Option<String>,
        name: String,
        #[serde(rename = "uid")]
        _uid: String,
    }
    const KEY: &[u8] = br#""metadata":"#;
    let after_key = &text[memchr::memmem::find(text, KEY)? + KEY.len()..];
    let Metadata { namespace, name, .. } = serde_json::Deserializer::from_slice(after_key).into_iter().next()?.ok()?;
    let name = Name::from(name.as_str());
    Some(namespace.map_or_else(|| name.to_string(), |namespace| format!("{}/{name}", Name::from(namespace.as_str()))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_off_object_is_named_by_its_own_metadata_only() {
        let own = br#"{"kind":"A","metadata":{"name":"b","namespace":"a","uid":"1"},"data":{"x":"y"#;
        assert_eq!(name_in(own).as_deref(), Some("a/b"));
        assert_eq!(name_in(br#"{"data":{"metadata":{"name":"hunter2"}},"x":"y"#), None);
    }
}
