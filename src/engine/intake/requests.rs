//! Write requests from the audit log. Each waits a moment for its bump, since either may reach us first.

use std::{collections::VecDeque, sync::Arc};

use crate::{
    engine::{
        Engine,
        attempts::Try,
        detectors::error_loop,
        identity::Writer,
        join::{Effect, Joined, Signed},
        known_writers::Excuse,
        lineages::Line,
        symptom::AUDIT_BATCH_SECONDS,
        table::Table,
    },
    model::{ApiRequest, ObjectRef, Outcome, Source, Time, Verb, WriteResult},
};

const WAIT_SECONDS: f64 = 2.0;
const MAX_WAITING: usize = 20_000;
const MAX_SENT_VERSIONS: usize = 20_000;

/// The object is gone, or the API server is busy: neither is the controller's fault.
const PASSING_REFUSALS: [u16; 5] = [401, 404, 429, 503, 504];

pub struct Requests {
    /// With the time of arrival.
    waiting: VecDeque<(Time, Box<ApiRequest>, Arc<Writer>)>,
    /// The version that the last accepted PUT sent, by a hash of the object.
    sent_versions: Table<u64, u64>,
    /// The longest that an entry has taken to come, up to a whole batch's time. A file has none.
    pub lag_seconds: f64,
}

impl Default for Requests {
    fn default() -> Self {
        Self { waiting: VecDeque::new(), sent_versions: Table::new(MAX_SENT_VERSIONS, 60.0), lag_seconds: 0.0 }
    }
}

impl Engine {
    pub(in crate::engine) fn observe_request(&mut self, request: Box<ApiRequest>) {
        self.coverage.count(Source::Audit);
        if request.verb.is_read() {
            return;
        }
        let lag = self.now.seconds_since(request.time).min(AUDIT_BATCH_SECONDS);
        self.requests.lag_seconds = self.requests.lag_seconds.max(lag);
        let writer = self.identity.of_request(&request);
        self.tally.saw_in_audit(&writer.party.controller, request.time);
        if !self.coverage.has(Source::Watch) {
            return self.apply_request(&request, &writer);
        }
        if self.requests.waiting.len() >= MAX_WAITING {
            self.join.note_gap(self.now);
            self.requests
                .waiting
                .pop_front()
                .into_iter()
                .for_each(|(_, request, writer)| self.apply_request(&request, &writer));
        }
        self.requests.waiting.push_back((self.now, request, writer));
    }

    /// With `None`, all of them.
    pub(in crate::engine) fn release_requests(&mut self, now: Option<Time>) {
        let is_due =
            |(arrived, ..): &mut (Time, _, _)| now.is_none_or(|now| now.seconds_since(*arrived) >= WAIT_SECONDS);
        while let Some((_, request, writer)) = self.requests.waiting.pop_front_if(is_due) {
            self.apply_request(&request, &writer);
        }
    }

    fn apply_request(&mut self, request: &ApiRequest, writer: &Arc<Writer>) {
        let ApiRequest { object, time, .. } = request;
        let party = &writer.party;
        let result = match &request.outcome {
            Outcome::Accepted => self.join_request(request, writer),
            Outcome::Conflict(conflict) => {
                self.tally.conflicts(party, &object.resource, (conflict.reason, Source::Audit), 1, *time);
                WriteResult::Conflict
            }
            Outcome::AlreadyExists => WriteResult::Exists,
            Outcome::Refused { code, .. } => {
                if *code != 404 {
                    self.tally.errors(party, Source::Audit, 1, *time);
                }
                WriteResult::Rejected
            }
        };
        self.tally.request(party, &object.resource, result, *time);
        // Admission races for quotas as a matter of course.
        if !object.resource.is_events() && &*request.user != "system:apiserver" {
            self.note_attempt(request, writer, result);
        }
    }

    fn join_request(&mut self, request: &ApiRequest, writer: &Arc<Writer>) -> WriteResult {
        let ApiRequest { object, time, verb, .. } = request;
        let is_rewrite = matches!(verb, Verb::Update | Verb::Patch);
        let is_a_creation = *verb == Verb::Create && request.subresource.is_none();
        let joined = if is_a_creation { Joined::default() } else { self.join.join(request, writer) };
        if let Some(signed) = joined.signed {
            self.sign(object, signed);
        }
        let Some(tracked) = self.objects.get(object) else {
            return if is_rewrite && self.resends_its_version(request) { WriteResult::Noop } else { WriteResult::Ok };
        };
        // Events have no history, a finalizer's removal shows only as a deletion, and an Apply may create.
        let could_hide = object.resource.is_events()
            || tracked.life.deleting
            || tracked.life.born >= request.received.plus_seconds(-1.0);
        let watch_is_behind = request.sent_version.is_some_and(|sent| sent > tracked.version);
        let is_noop = is_rewrite
            && !joined.stored
            && !could_hide
            && !watch_is_behind
            && !self.coverage.misses(&object.resource)
            && self.coverage.recording_since.is_none_or(|since| request.received >= since)
            && self.join.would_know(request, self.now);
        if !is_noop {
            let mut touched = self.objects.ancestors_of(object);
            touched.push(object.clone());
            self.tell_ancestors(&touched, Some(&writer.party), *time, false);
        }
        if is_noop { WriteResult::Noop } else { WriteResult::Ok }
    }

    /// Without a watch, two accepted PUTs of one version show that the first stored nothing.
    fn resends_its_version(&mut self, request: &ApiRequest) -> bool {
        let Some(sent) = request.sent_version.filter(|sent| *sent != 0) else { return false };
        let last = self.requests.sent_versions.touch(&self.coder.hash(&request.object), request.time, || 0);
        last.is_some_and(|last| std::mem::replace(last, sent) == sent)
    }

    fn sign(&mut self, object: &ObjectRef, Signed { effect, time, writer, was_hidden }: Signed) {
        let writer = writer.unwrap_or_else(|| self.identity.unknown());
        match effect {
            Effect::Change(write, tracks) => {
                let Some(history) = self.histories.get_mut(object) else { return };
                history.sign(write, &tracks, &writer, time, was_hidden);
                self.pending.queue(object, history);
            }
            Effect::Deletion(family) => {
                [Line::Name(object.clone())]
                    .into_iter()
                    .chain(family.map(Line::Family))
                    .for_each(|line| self.lineages.deleted_by(&line, &writer));
            }
        }
    }

    fn note_attempt(&mut self, request: &ApiRequest, writer: &Writer, result: WriteResult) {
        let ApiRequest { object, time, outcome, .. } = request;
        let code = match outcome {
            Outcome::Refused { code, .. } if !PASSING_REFUSALS.contains(code) => Some(*code),
            Outcome::Refused { .. } | Outcome::AlreadyExists => return,
            Outcome::Accepted | Outcome::Conflict(_) => None,
        };
        let key = (writer.party.controller.clone(), object.clone());
        let is_known = || self.known_writers.excuse(&key.0, &object.resource, "") == Excuse::Always;
        let is_wasted = result == WriteResult::Noop && !is_known();
        let attempts = match outcome {
            Outcome::Accepted if !is_wasted => self.attempts.0.get_mut(&key),
            _ => self.attempts.touch(&key, &writer.party, *time),
        };
        let Some(attempts) = attempts else { return };
        let hot_rate = self.thresholds.hot_writes_per_second;
        let is_to_status = request.subresource.as_deref() == Some("status");
        let attempt =
            |refusal| Try { time: *time, refusal, is_to_status, sent_version: request.sent_version.unwrap_or(0) };
        match outcome {
            Outcome::Conflict(conflict) => {
                attempts.audited.note(attempt(Some(conflict.reason)), hot_rate);
                attempts.note_contested(conflict);
            }
            Outcome::Accepted => {
                // A patch of a label says nothing about an update that keeps being refused.
                let is_cured = |source, write| source == Source::Audit && write == Some((request.verb, is_to_status));
                attempts.failures.retain(|failures| !is_cured(failures.source, failures.write));
                if attempts.audited.pace.count > 0 {
                    attempts.audited.note(attempt(None), hot_rate);
                }
                if !is_wasted {
                    return;
                }
                attempts.noops.times.push(*time);
                attempts.noops.times.sort_unstable();
                attempts.noops.pace.note(*time, hot_rate);
            }
            _ => {
                if let Some(failures) =
                    attempts.note_failures(Source::Audit, (*time, *time), 1, error_loop::spacing(&self.thresholds))
                {
                    (failures.code, failures.write) = (code, Some((request.verb, is_to_status)));
                }
            }
        }
        self.pending.attempts.insert(key);
    }
}

impl Requests {
    pub fn expire(&mut self, now: Time) {
        self.sent_versions.expire(now);
    }
}
