//! Keeps one resource watched for good: list, watch, and after each failure the least that will repair it.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use super::{
    backoff::{BACKOFF, Backoff},
    failure::{Cause, Failure},
    list::list,
    output::Output,
    reporter::{GRACE, Reporter},
    scope::Target,
    shared::Shared,
    stream::{Cursor, Stream},
};

/// A cluster may forbid hundreds of resources for good, and each try is a 403 in its audit log.
const NEVER_PERMITTED: Backoff = Backoff::new(Duration::from_secs(20), Duration::from_secs(600));

/// A server that has just started refuses everything until it has read its RBAC.
const ONCE_PERMITTED: Backoff = Backoff::new(Duration::from_secs(2), Duration::from_secs(600));

/// A watch that stayed open for this long has worked.
const STEADY: Duration = Duration::from_secs(10);

/// A reader that cannot keep up gets a 410 soon after each list. Lists that are closer than this back off, as client-go's do.
const RECENT_LIST: Duration = Duration::from_secs(120);

/// So many watches in a row that the server fails with a 500 point to an event that it cannot decode.
const ERRORS_BEFORE_LIST: u32 = 5;

pub struct Watcher {
    shared: Arc<Shared>,
    target: Target,
    reporter: Reporter,
    cursor: Cursor,
    backoff: Backoff,
    forbidden: Backoff,
    relists: Backoff,
    listed: Option<Instant>,
    failing_since: Option<Instant>,
    list_failed: bool,
    server_errors: u32,
}

impl Watcher {
    pub fn new(shared: Arc<Shared>, target: Target, output: Output) -> Self {
        Self {
            reporter: Reporter::new(shared.clone(), target.resource.clone(), output),
            shared,
            target,
            cursor: Cursor::default(),
            backoff: BACKOFF,
            forbidden: NEVER_PERMITTED,
            relists: BACKOFF,
            listed: None,
            failing_since: None,
            list_failed: false,
            server_errors: 0,
        }
    }

    pub async fn run(mut self) {
        loop {
            let outcome = if self.cursor.version.is_none() { self.list().await } else { self.watch().await };
            if let Err(failure) = outcome {
                tracing::debug!(resource = %self.target.resource, %failure, "request failed");
                self.recover(failure).await;
            }
        }
    }

    async fn list(&mut self) -> Result<(), Failure> {
        let listed = list(&self.shared, &self.target, &mut self.reporter, self.list_failed).await;
        self.list_failed = listed.is_err();
        self.cursor = Cursor { version: Some(listed?), was_interrupted: false };
        if self.listed.replace(Instant::now()).is_none_or(|before| before.elapsed() > RECENT_LIST) {
            self.relists.reset();
        }
        Ok(())
    }

    async fn watch(&mut self) -> Result<(), Failure> {
        let began = Instant::now();
        let was_watching = self.reporter.was_watching();
        let mut stream = Stream::new(&self.shared, &self.target, &mut self.reporter, &mut self.cursor);
        let outcome = stream.run().await;
        let moved_on = stream.had_events()
            && self.cursor.version.is_some()
            && outcome.as_ref().err().and_then(Failure::code).is_none();
        let steady = began.elapsed() > STEADY && outcome != Err(Failure::Silent);
        if steady || moved_on {
            self.backoff.reset();
            self.failing_since = None;
            self.server_errors = 0;
        }
        if steady || self.reporter.was_watching() != was_watching {
            self.forbidden = ONCE_PERMITTED;
        }
        match outcome {
            Ok(()) if !steady => Err(Failure::Unreachable("the watch was closed at once".into())),
            outcome => outcome,
        }
    }

    async fn recover(&mut self, failure: Failure) {
        let code = failure.code();
        self.server_errors = if code == Some(500) { self.server_errors + 1 } else { 0 };
        if failure.needs_new_list() || code == Some(404) || self.server_errors >= ERRORS_BEFORE_LIST {
            self.cursor.version = None;
        }
        let mut wait = if code == Some(403) { self.forbidden.next() } else { self.backoff.after(&failure) };
        if failure.needs_new_list() && self.listed.is_some_and(|listed| listed.elapsed() < RECENT_LIST) {
            wait = wait.max(self.relists.next());
        }
        // A server that cannot be reached twice running has gone, and may have taken writes that we will never see.
        let is_gone = matches!(failure, Failure::Unreachable(_)) && self.failing_since.is_some();
        let went_back = failure.cause() == Some(Cause::VersionTooNew);
        let failing_for = self.failing_since.get_or_insert_with(Instant::now).elapsed();
        let outage = self.shared.outage().is_some();
        if code == Some(403) || outage || is_gone || went_back || failing_for + wait > GRACE {
            self.reporter.down(&failure).await;
        }
        if code == Some(404) {
            self.reporter.missing().await;
            self.shared.rediscover.notify_one();
        }
        if outage && code != Some(403) {
            self.shared.end_of_outage().await;
            self.backoff.reset();
            wait = self.backoff.after(&failure);
        }
        sleep(wait).await;
    }
}
