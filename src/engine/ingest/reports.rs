//! Failures and conflicts that a controller tells of itself, in its log or in an Event.
//!
//! While the audit log is on but has not yet spoken of the controller, a report waits for it: the audit log may give
//! the controller another name, and may be about to count the same conflict.

use super::{Ingest, Tables};
use crate::{
    engine::state::{
        State, Subject,
        attempts::{Attempt, FailureCause},
        objects::Objects,
    },
    model::{Conflict, Controller, LogOrigin, LogRecord, LogSubject, Name, ObjectRef, Party, Resource, Source, Time},
};

/// The API server holds a batch of audit entries for up to 30 s.
const WAIT_SECONDS: f64 = 45.0;
const MAX_WAITING: usize = 10_000;

pub enum Reporter {
    Log(LogOrigin),
    /// By its field manager, else by the component that it names.
    Event(Name),
}

pub struct Report {
    pub reporter: Reporter,
    pub reconciler: Option<Name>,
    pub subject: ObjectRef,
    /// An Event tells of all that happened since its last version.
    pub since: Time,
    pub time: Time,
    /// It is all that we will hear of that stretch of time.
    pub is_saved: bool,
    pub count: u64,
    pub failed: bool,
    pub cause: FailureCause,
    pub conflict: Option<Conflict>,
}

impl Report {
    fn controller(&self, state: &State) -> Controller {
        match &self.reporter {
            Reporter::Log(origin) => state.identity.of_log(origin),
            Reporter::Event(author) if author.is_empty() => Controller::unknown(),
            Reporter::Event(author) => state.identity.of_event(author, &self.subject),
        }
    }
}

pub fn of_log(tables: &mut Tables<'_>, record: LogRecord) -> Report {
    tables.stats.coverage.count(Source::Logs);
    Report {
        subject: find_subject(&tables.state.objects, &record.subject, record.conflict.as_ref()),
        reporter: Reporter::Log(record.origin),
        reconciler: record.reconciler,
        since: record.time,
        time: record.time,
        is_saved: false,
        count: 1,
        failed: record.reconcile_failed,
        cause: record.refused.into(),
        conflict: record.conflict,
    }
}

fn find_subject(objects: &Objects, subject: &LogSubject, conflict: Option<&Conflict>) -> ObjectRef {
    let LogSubject { group, kind, namespace, name } = subject;
    if !kind.is_empty() {
        return objects.locate(&Resource::guess(kind, group), namespace, name);
    }
    if let Some((resource, refused)) = conflict.and_then(|conflict| conflict.target.as_ref())
        && refused == name
    {
        return objects.locate(resource, namespace, name);
    }
    objects.find(None, Some(namespace), name).unwrap_or_else(|| objects.locate(&Resource::default(), namespace, name))
}

pub fn take(ingest: &mut Ingest, tables: &mut Tables<'_>, report: Report) {
    let awaits_audit = tables.stats.coverage.has(Source::Audit) && !is_audited(tables, &report);
    if awaits_audit && ingest.waiting_reports.len() < MAX_WAITING {
        ingest.waiting_reports.push_back(report);
    } else {
        apply(tables, report);
    }
}

pub fn release(ingest: &mut Ingest, tables: &mut Tables<'_>, is_last: bool) {
    for report in std::mem::take(&mut ingest.waiting_reports) {
        if is_last || tables.state.now.seconds_since(report.time) >= WAIT_SECONDS || is_audited(tables, &report) {
            apply(tables, report);
        } else {
            ingest.waiting_reports.push_back(report);
        }
    }
}

fn is_audited(tables: &Tables<'_>, report: &Report) -> bool {
    tables.stats.counters.is_audited(&report.controller(tables.state))
}

fn apply(tables: &mut Tables<'_>, report: Report) {
    let state = &mut *tables.state;
    let party = Party { controller: report.controller(state), reconciler: report.reconciler };
    let Report { reporter, subject, since, time, is_saved, count, failed, cause, conflict, .. } = report;
    let source = if matches!(reporter, Reporter::Log(_)) { Source::Logs } else { Source::Events };
    state.identity.note_spelling(&party.controller, time);
    if failed {
        tables.stats.counters.errors(&party, source, count, time);
    }
    let mut object = subject.clone();
    if let Some(conflict) = &conflict {
        if let Some((resource, name)) = &conflict.target {
            object = find_refused(&state.objects, resource, name, &subject);
        }
        tables.stats.counters.conflicts(&party, &object.resource, (conflict.reason, source), count, time);
    }
    if object.name.is_empty() || !(failed || conflict.is_some()) {
        // A line that names no object may be about another one each time, unless it quotes a refused request.
        let Some((_, collection)) = &cause.request else { return };
        object = collection.clone();
    }
    let Some(attempts) = state.attempts.touch(&party, &object, time) else { return };
    if let Some(reconciler) = party.reconciler
        && !attempts.reconcilers.contains(&reconciler)
    {
        attempts.reconcilers.push(reconciler);
    }
    if let Some(conflict) = conflict {
        // One conflict may be both logged and raised as an Event.
        if source == Source::Logs || attempts.reported_by == Source::Events || attempts.reported.is_empty() {
            for time in if is_saved { spread(since, time, count) } else { vec![time] } {
                let attempt = Attempt { time, conflict: Some(conflict.reason), is_to_status: false, sent_version: 0 };
                attempts.reported.note(attempt, &state.thresholds);
            }
            attempts.reported_by = source;
        }
        attempts.note_contested(&conflict);
        attempts.subject = (subject != object && !subject.name.is_empty()).then_some(subject);
    } else {
        attempts.failures_mut(source, cause).note(since, time, count, &state.thresholds);
    }
    tables.changed.push(Subject::Attempts(party.controller, object));
}

/// The latest of `count` occurrences that are taken to lie evenly from `since` to `time`. Where they are too fast for
/// that many to show how long they went on, they are thinned.
fn spread(since: Time, time: Time, count: u64) -> Vec<Time> {
    const MAX_TIMES: u64 = 64;
    const MIN_SPAN_SECONDS: f64 = 300.0;
    let seconds = time.seconds_since(since);
    let times = count.min(MAX_TIMES);
    let gap = (seconds / count as f64).max(seconds.min(MIN_SPAN_SECONDS) / times as f64);
    (0..times).rev().map(|back| time.plus_seconds(-gap * back as f64)).collect()
}

/// A 409's text has no namespace.
fn find_refused(objects: &Objects, resource: &Resource, name: &Name, subject: &ObjectRef) -> ObjectRef {
    let beside = objects.locate(resource, &subject.namespace, name);
    if objects.get(&beside).is_some() {
        return beside;
    }
    objects.find(Some(&beside.resource), None, name).unwrap_or(beside)
}
