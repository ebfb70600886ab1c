//! Reads one watch request to its end, and notices when it has gone silent without closing.

use std::time::Duration;

use bytes::Bytes;
use serde::Deserialize;
use tokio::time::{Instant, MissedTickBehavior};

use super::{
    api::PROMPT_TIME,
    failure::{Cause, Failure},
    list::current_version,
    reporter::Reporter,
    scope::Target,
    shared::Shared,
};
use crate::{
    model::{SkipReason, limits::LINE_BYTES},
    sources::decode::{
        lines::{Lines, Piece},
        watch::{Live, decode_live},
    },
};

/// As client-go asks: the spread keeps watches from ending together.
const LIFETIME_SECONDS: std::ops::Range<u64> = 300..600;

/// How often a quiet watch is looked at. A 410 comes as the first event, well within this time.
const CHECK_PAUSE: Duration = Duration::from_secs(2);

/// During an outage, a watch that has had an event within this time evidently still works.
const QUIET_IN_OUTAGE: Duration = Duration::from_secs(10);

/// What a change to these makes worth another discovery.
const DEFINITIONS: [&str; 2] = ["customresourcedefinitions.apiextensions.k8s.io", "apiservices.apiregistration.k8s.io"];

/// Where the next watch starts.
#[derive(Default)]
pub struct Cursor {
    /// `None` if a list must come first.
    pub version: Option<String>,
    /// A watch has broken since the server last showed that it knows `version`. etcd may have been restored meanwhile.
    pub was_interrupted: bool,
}

pub struct Stream<'a> {
    shared: &'a Shared,
    target: &'a Target,
    reporter: &'a mut Reporter,
    cursor: &'a mut Cursor,
    /// Only the last object's version matters, so only that one is parsed for it.
    latest: Option<Bytes>,
    last_event: Option<Instant>,
    /// The API server was out of reach while this was open, so its connection may be dead.
    doubted: bool,
}

impl<'a> Stream<'a> {
    pub fn new(shared: &'a Shared, target: &'a Target, reporter: &'a mut Reporter, cursor: &'a mut Cursor) -> Self {
        Self { shared, target, reporter, cursor, latest: None, last_event: None, doubted: false }
    }

    pub fn had_events(&self) -> bool {
        self.last_event.is_some()
    }

    /// `Ok` if the server closed it, or we did.
    pub async fn run(&mut self) -> Result<(), Failure> {
        let outcome = self.read().await;
        self.note_version();
        self.cursor.was_interrupted |= outcome.is_err() || self.doubted;
        outcome
    }

    async fn read(&mut self) -> Result<(), Failure> {
        let lifetime = fastrand::u64(LIFETIME_SECONDS);
        let expiry = Instant::now() + Duration::from_secs(lifetime);
        let url = self.target.url(&[
            ("watch", "true"),
            ("allowWatchBookmarks", "true"),
            ("resourceVersion", self.cursor.version.as_deref().unwrap_or_default()),
            ("timeoutSeconds", &lifetime.to_string()),
        ]);
        let request = async {
            let _turn = self.shared.openings.acquire().await;
            self.shared.api.get_with(&url, &[], PROMPT_TIME).await
        };
        let mut reply = self.reporter.while_waiting(request).await?;
        if !self.reporter.is_down() {
            self.reporter.watching().await;
        }

        let opened = Instant::now();
        let overdue = opened + Duration::from_secs(lifetime) + PROMPT_TIME;
        let (mut lines, mut pace) = (Lines::new(LINE_BYTES), Pace::new(opened));
        let mut checks = tokio::time::interval_at(opened + CHECK_PAUSE, CHECK_PAUSE);
        checks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                // After a wait for the engine, what has arrived meanwhile shows that the watch was not silent.
                biased;
                chunk = reply.chunk() => {
                    let Some(chunk) = chunk? else {
                        self.cursor.was_interrupted |= Instant::now() < expiry;
                        return Ok(());
                    };
                    let mut bytes = &chunk[..];
                    while let Some(piece) = lines.next(&mut bytes) {
                        self.handle(piece).await?;
                    }
                    pace.heard(Instant::now());
                }
                _ = checks.tick() => {
                    let now = Instant::now();
                    if !self.check(opened).await? || now > overdue || pace.is_broken(now) {
                        return Ok(());
                    }
                }
            }
        }
    }

    async fn handle(&mut self, piece: Piece) -> Result<(), Failure> {
        if !piece.starts_line || piece.text.trim().is_empty() {
            return Ok(());
        }
        let line = Bytes::from(piece.text.into_boxed_str().into_boxed_bytes());
        match if piece.ends_line { decode_live(&line) } else { Err(SkipReason::TooLarge) } {
            Ok(Live::Object(action, object)) => {
                if self.reporter.is_down() {
                    self.reporter.watching().await;
                }
                self.reporter.object(action, object.clone()).await;
                self.latest = Some(object);
                self.last_event = Some(Instant::now());
                self.doubted = false;
                self.cursor.was_interrupted = false;
                if DEFINITIONS.contains(&&*self.target.resource) {
                    self.shared.rediscover.notify_one();
                }
            }
            Ok(Live::Bookmark(object)) => self.latest = Some(object),
            Ok(Live::Error(status)) => return Err(Failure::from_answer(None, None, &status)),
            Err(reason) => self.reporter.skipped(reason, &line).await,
        }
        Ok(())
    }

    /// Returns whether to keep this connection.
    async fn check(&mut self, opened: Instant) -> Result<bool, Failure> {
        self.note_version();
        // An open watch outlives its credentials.
        match self.shared.outage().filter(|outage| !outage.is_about_credentials()) {
            Some(outage) if self.last_event.unwrap_or(opened).elapsed() > QUIET_IN_OUTAGE => {
                self.doubted |= outage.cause() != Some(Cause::Storage);
                self.reporter.down(&outage).await;
            }
            Some(_) => {}
            None if self.doubted => return Ok(false),
            None => {
                self.confirm_version().await?;
                self.reporter.watching().await;
            }
        }
        Ok(true)
    }

    /// After etcd is restored, the server accepts a watch from a version that it has not reached, and sends nothing
    /// until it gets there. So a watch that is quiet after a break asks where the server is.
    async fn confirm_version(&mut self) -> Result<(), Failure> {
        if !self.cursor.was_interrupted {
            return Ok(());
        }
        let current = self.reporter.while_waiting(current_version(self.shared, self.target)).await?;
        if is_ahead(self.cursor.version.as_deref().unwrap_or_default(), &current) {
            let resource = &self.target.resource;
            tracing::warn!(%resource, "resourceVersions went back, as when etcd is restored; listing again");
            return Err(Failure::Status { code: 504, cause: Some(Cause::VersionTooNew), retry_after: Duration::ZERO });
        }
        self.cursor.was_interrupted = false;
        Ok(())
    }

    fn note_version(&mut self) {
        #[derive(Deserialize)]
        struct Object {
            metadata: Metadata,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Metadata {
            resource_version: String,
        }
        // Going on from an older version would replay writes that were already counted.
        if let Some(latest) = self.latest.take() {
            self.cursor.version = serde_json::from_slice::<Object>(&latest).ok().map(|it| it.metadata.resource_version);
        }
    }
}

/// An aggregated API's versions need not be numbers, and then say nothing.
fn is_ahead(ours: &str, servers: &str) -> bool {
    match (ours.parse::<u64>(), servers.parse::<u64>()) {
        (Ok(ours), Ok(servers)) => ours > servers,
        _ => false,
    }
}

/// Tells when a watch has been quiet for much longer than is usual for it.
///
/// A loop that was fixed and a connection that died look alike, and only a new request tells them apart. That must
/// happen before the loop's finding resolves. A watch starts out patient, so this costs one request per burst at most.
struct Pace {
    last: Instant,
    /// The longest recent gap, which fades with each shorter one.
    usual_gap: Duration,
}

impl Pace {
    const FIRST_GAP: Duration = Duration::from_secs(300);
    const FADE: f64 = 0.6;
    const GAPS_MISSED: f64 = 2.5;
    /// Above the 10 s of the common heartbeats.
    const MIN_SILENCE: Duration = Duration::from_secs(15);

    fn new(opened: Instant) -> Self {
        Self { last: opened, usual_gap: Self::FIRST_GAP }
    }

    fn heard(&mut self, now: Instant) {
        self.usual_gap = self.usual_gap.mul_f64(Self::FADE).max(now - self.last);
        self.last = now;
    }

    fn is_broken(&self, now: Instant) -> bool {
        now - self.last > self.usual_gap.mul_f64(Self::GAPS_MISSED).max(Self::MIN_SILENCE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds of silence after which a watch is renewed, once it has had `events` that were `gap` seconds apart.
    fn patience(events: u32, gap: u64) -> u64 {
        let start = Instant::now();
        let mut pace = Pace::new(start);
        (1..=events).for_each(|event| pace.heard(start + Duration::from_secs(gap) * event));
        (0..).find(|seconds| pace.is_broken(pace.last + Duration::from_secs(*seconds))).unwrap()
    }

    #[test]
    fn versions_compare_as_numbers_or_not_at_all() {
        assert!(is_ahead("10", "9"));
        assert!(!is_ahead("9", "10") && !is_ahead("9", "9") && !is_ahead("9", "") && !is_ahead("b", "a"));
    }

    #[test]
    fn a_busy_watch_is_doubted_soon_and_an_idle_one_never() {
        assert_eq!((patience(20, 1), patience(20, 60)), (16, 151));
        assert!(patience(0, 0) > LIFETIME_SECONDS.end);
    }
}
