//! Pure and synchronous: observations in, a report out. No I/O and no clock.
//!
//! `intake` takes each observation into the tables, `examine` runs the `detectors` on what has changed, and `findings`
//! makes one finding of each incident's symptoms.

mod attempts;
mod attribution;
mod coverage;
mod detectors;
mod examine;
mod facts;
mod fallout;
mod findings;
mod fingerprint;
mod follow;
mod history;
mod identity;
mod intake;
mod join;
mod known_writers;
mod lineages;
mod locks;
mod objects;
mod pool;
mod prose;
mod report;
mod rhythm;
mod symptom;
mod table;
mod tally;
#[cfg(test)]
mod tests;
mod workloads;

use self::{
    attempts::AttemptTable,
    coverage::Coverage,
    detectors::degraded_by_conflict::Degradations,
    examine::Pending,
    fallout::Fallouts,
    findings::{Board, Ledger},
    fingerprint::{Coder, Shapes},
    follow::Follower,
    history::History,
    identity::Identity,
    intake::{Reports, Requests},
    join::Join,
    known_writers::KnownWriters,
    lineages::Lineages,
    locks::Locks,
    objects::Objects,
    table::Table,
    tally::Tally,
    workloads::Workloads,
};
use crate::model::{ObjectRef, Observation, ResourceFilter, Settings, Thresholds, Time, Write};

/// Objects whose recent writes are kept.
const MAX_HISTORIES: usize = 20_000;

/// How often idle entries are swept out, and how often bumps that no audit entry will claim any more.
const SWEEP_SECONDS: f64 = 300.0;
const JOIN_SWEEP_SECONDS: f64 = 10.0;

pub struct Engine {
    coder: Coder,
    thresholds: Thresholds,
    resources: ResourceFilter,
    known_writers: KnownWriters,
    identity: Identity,
    coverage: Coverage,
    tally: Tally,

    shapes: Shapes,
    objects: Objects,
    workloads: Workloads,
    histories: Table<ObjectRef, History>,
    lineages: Lineages,
    locks: Locks,
    degradations: Degradations,
    fallouts: Fallouts,
    follower: Option<Follower>,

    requests: Requests,
    join: Join,
    reports: Reports,
    attempts: AttemptTable,

    pending: Pending,
    board: Board,
    ledger: Ledger,

    since: Option<Time>,
    /// The latest time that an observation or a tick has had.
    now: Time,
    swept: Time,
    join_swept: Time,
}

impl Engine {
    /// `key` keys the hashes of values, so that they cannot be guessed from outside.
    pub fn new(settings: Settings, key: u64) -> Self {
        Self {
            coder: Coder::new(key),
            thresholds: settings.thresholds,
            known_writers: KnownWriters::new(&settings.known_writers),
            identity: Identity::new(settings.aliases),
            coverage: Coverage::default(),
            tally: Tally::default(),
            shapes: Shapes::default(),
            objects: Objects::default(),
            workloads: Workloads::default(),
            histories: Table::new(MAX_HISTORIES, history::MEMORY_SECONDS),
            lineages: Lineages::new(settings.thresholds.hot_writes_per_second),
            locks: Locks::default(),
            degradations: Degradations::default(),
            fallouts: Fallouts::default(),
            follower: None,
            requests: Requests::default(),
            join: Join::default(),
            reports: Reports::default(),
            attempts: AttemptTable::default(),
            pending: Pending::default(),
            board: Board::default(),
            ledger: Ledger::new(settings.ignore),
            since: None,
            now: Time::default(),
            swept: Time::default(),
            join_swept: Time::default(),
            resources: settings.resources,
        }
    }

    pub fn observe(&mut self, observation: Observation) {
        // Live, audit entries and log lines carry other machines' clocks, which must not move ours.
        let is_foreign = matches!(observation, Observation::Request(_) | Observation::Log(_));
        if let Some(time) =
            observation.time().filter(|time| !is_foreign || self.since.is_none() || time.seconds_since(self.now) <= 2.0)
        {
            self.since.get_or_insert(time);
            self.now = self.now.max(time);
        }
        match observation {
            Observation::Object(event) if self.resources.admits(&event.resource) => self.observe_object(&event),
            Observation::Object(_) => {}
            Observation::Watch(event) => self.observe_watch(event),
            Observation::Request(request) => self.observe_request(request),
            Observation::Log(record) => self.observe_log(*record),
            Observation::LogStream { origin, open, .. } => self.observe_log_stream(origin, open),
            Observation::SourceState { time, source, up } => self.coverage.set_source(source, up, time),
            Observation::Skipped(skipped) => self.coverage.skip(skipped, self.now),
        }
    }

    /// Call about once a second of observation time, and only up to the time that the input has reached.
    pub fn tick(&mut self, now: Time) {
        self.now = self.now.max(now);
        self.release_requests(Some(self.now));
        self.release_reports(Some(self.now));
        self.diagnose(false);
        self.sweep();
    }

    /// The input has ended: settles what was waiting for late audit entries.
    pub fn finish(&mut self) {
        self.release_requests(None);
        self.release_reports(None);
        self.diagnose(true);
    }

    fn diagnose(&mut self, is_last: bool) {
        self.examine(is_last);
        self.end_symptoms();
        if self.ledger.prepare(&mut self.board, self.now, is_last) {
            let details = |symptom: &_, with_evidence| self.details(symptom, with_evidence);
            let draft = self.ledger.draft(&self.board, details, &self.thresholds, (self.now, is_last));
            self.ledger.commit(draft, &mut self.board);
        }
    }

    fn sweep(&mut self) {
        let now = self.now;
        if now.seconds_since(self.join_swept) >= JOIN_SWEEP_SECONDS {
            self.join_swept = now;
            self.join.expire(now);
        }
        if now.seconds_since(self.swept) >= SWEEP_SECONDS {
            self.swept = now;
            self.identity.expire(now);
            self.tally.expire(now);
            self.histories.expire(now);
            self.lineages.expire(now);
            self.locks.expire(now);
            self.degradations.expire(now);
            self.fallouts.0.expire(now);
            self.requests.expire(now);
            self.attempts.0.expire(now);
        }
    }

    /// Keeps each write to `object` for `take_followed`. With `reveal`, values are shown, a Secret's aside.
    pub fn follow(&mut self, object: ObjectRef, reveal: bool) {
        self.follower = Some(Follower::new(object, reveal));
    }

    pub fn take_followed(&mut self) -> Vec<Write> {
        self.follower.as_mut().map(|follower| std::mem::take(&mut follower.writes).to_vec()).unwrap_or_default()
    }
}
