//! Failures and conflicts that a controller tells of itself, in its log or in an Event.
//!
//! While the audit log is on but has not yet spoken of the controller, a report waits for it: the audit log may give
//! the controller another name, and may be about to count the same conflict.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use crate::{
    engine::{Engine, attempts::Try, detectors::error_loop},
    model::{Conflict, Controller, LogOrigin, LogRecord, LogSubject, Name, ObjectRef, Party, Resource, Source, Time},
};

/// The API server holds a batch of audit entries for up to 30 s.
const HOLD_SECONDS: f64 = 45.0;
const MAX_HELD: usize = 10_000;
const MAX_STREAMS: usize = 10_000;

enum Teller {
    Log(LogOrigin),
    /// With its field manager.
    Event(Controller, Option<Name>),
}

pub struct Report {
    teller: Teller,
    reconciler: Option<Name>,
    subject: ObjectRef,
    /// An Event tells of all that happened since its last version.
    since: Time,
    time: Time,
    count: u64,
    failed: bool,
    conflict: Option<Conflict>,
}

impl Report {
    pub fn of_event(
        party: Party,
        manager: Option<Name>,
        subject: ObjectRef,
        (since, time): (Time, Time),
        count: u64,
        failed: bool,
        conflict: Option<Conflict>,
    ) -> Self {
        Self {
            teller: Teller::Event(party.controller, manager),
            reconciler: party.reconciler,
            subject,
            since,
            time,
            count,
            failed,
            conflict,
        }
    }
}

#[derive(Default)]
pub struct Reports {
    held: VecDeque<Report>,
    /// The logs being read, and how many streams each has.
    streams: HashMap<LogOrigin, u32>,
}

impl Engine {
    pub(in crate::engine) fn observe_log_stream(&mut self, origin: LogOrigin, open: bool) {
        let streams = &mut self.reports.streams;
        match streams.get(&origin).copied().unwrap_or(0) {
            0 | 1 if !open => drop(streams.remove(&origin)),
            0 if streams.len() >= MAX_STREAMS => {}
            count => drop(streams.insert(origin, if open { count.saturating_add(1) } else { count - 1 })),
        }
    }

    pub(in crate::engine) fn logged_controllers(&self) -> HashSet<Controller> {
        self.reports.streams.keys().map(|origin| self.identity.of_log(origin)).collect()
    }

    pub(in crate::engine) fn observe_log(&mut self, record: LogRecord) {
        self.coverage.count(Source::Logs);
        let LogRecord { time, origin, reconciler, subject, reconcile_failed: failed, conflict, .. } = record;
        let subject = self.find_subject(&subject, conflict.as_ref());
        self.take_report(Report {
            teller: Teller::Log(origin),
            reconciler,
            subject,
            since: time,
            time,
            count: 1,
            failed,
            conflict,
        });
    }

    fn find_subject(
        &self,
        LogSubject { group, kind, namespace, name }: &LogSubject,
        conflict: Option<&Conflict>,
    ) -> ObjectRef {
        let refused = conflict.and_then(|conflict| conflict.target.as_ref()).filter(|(_, refused)| refused == name);
        let as_told = |resource: &Resource| self.objects.locate(resource, namespace, name);
        if !kind.is_empty() {
            return as_told(&Resource::guess(kind, group));
        }
        let known = || self.objects.find(None, Some(namespace), name);
        refused.map(|(resource, _)| as_told(resource)).or_else(known).unwrap_or_else(|| as_told(&Resource::default()))
    }

    pub(super) fn take_report(&mut self, report: Report) {
        let awaits_audit = self.coverage.has(Source::Audit) && !self.tally.is_audited(&self.teller(&report));
        if awaits_audit && self.reports.held.len() < MAX_HELD {
            self.reports.held.push_back(report);
        } else {
            self.apply_report(report);
        }
    }

    /// With `None`, all of them.
    pub(in crate::engine) fn release_reports(&mut self, now: Option<Time>) {
        for report in std::mem::take(&mut self.reports.held) {
            let is_due = now.is_none_or(|now| now.seconds_since(report.time) >= HOLD_SECONDS);
            if is_due || self.tally.is_audited(&self.teller(&report)) {
                self.apply_report(report);
            } else {
                self.reports.held.push_back(report);
            }
        }
    }

    fn teller(&self, report: &Report) -> Controller {
        match &report.teller {
            Teller::Log(origin) => self.identity.of_log(origin),
            Teller::Event(_, Some(manager)) => self.identity.event_controller(manager, &report.subject),
            Teller::Event(controller, None) => controller.clone(),
        }
    }

    fn apply_report(&mut self, report: Report) {
        let party = Party { controller: self.teller(&report), reconciler: report.reconciler };
        let Report { teller, subject, since, time, count, failed, conflict, .. } = report;
        let source = if matches!(teller, Teller::Log(_)) { Source::Logs } else { Source::Events };
        if failed {
            self.tally.errors(&party, source, count, time);
        }
        let refused = conflict.as_ref().and_then(|conflict| conflict.target.as_ref());
        let object =
            refused.map_or_else(|| subject.clone(), |(resource, name)| self.find_refused(resource, name, &subject));
        if let Some(conflict) = &conflict {
            self.tally.conflicts(&party, &object.resource, (conflict.reason, source), count, time);
        }
        // A line that names no object may be about another one each time.
        if object.name.is_empty() {
            return;
        }
        let key = (party.controller.clone(), object);
        let Some(attempts) = self.attempts.touch(&key, &party, time) else { return };
        if let Some(reconciler) = party.reconciler.filter(|name| !attempts.reconcilers.contains(name)) {
            attempts.reconcilers.push(reconciler);
        }
        match conflict {
            Some(conflict) => {
                // One conflict may be both logged and raised as an Event.
                if source == Source::Logs || attempts.reported_by == Source::Events || attempts.reported.pace.count == 0
                {
                    let attempt = Try { time, refusal: Some(conflict.reason), is_to_status: false, sent_version: 0 };
                    attempts.reported.note(attempt, self.thresholds.hot_writes_per_second);
                    attempts.reported_by = source;
                }
                attempts.note_contested(&conflict);
                attempts.subject = Some(subject).filter(|subject| *subject != key.1 && !subject.name.is_empty());
            }
            None => drop(attempts.note_failures(source, (since, time), count, error_loop::spacing(&self.thresholds))),
        }
        self.pending.attempts.insert(key);
    }

    /// A 409's text has no namespace.
    fn find_refused(&self, resource: &Resource, name: &Name, subject: &ObjectRef) -> ObjectRef {
        let beside = self.objects.locate(resource, &subject.namespace, name);
        let is_found = self.objects.get(&beside).is_some();
        (!is_found).then(|| self.objects.find(Some(&beside.resource), None, name)).flatten().unwrap_or(beside)
    }
}
