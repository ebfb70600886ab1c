//! What one controller has tried on one object in vain: conflicts, failures and writes that stored nothing.

use super::{
    rhythm::Pace,
    table::{Ring, Table},
};
use crate::model::{
    Conflict, ConflictReason, Controller, FieldPath, Name, ObjectRef, Party, Source, Time, Verb, Write,
};

const MAX_ATTEMPTS: usize = 10_000;
const MEMORY_SECONDS: f64 = 2.0 * 3600.0;

/// A request in the audit log that was accepted or got a 409, or a 409 that a log or an Event tells of.
#[derive(Clone, Copy)]
pub struct Try {
    pub time: Time,
    pub refusal: Option<ConflictReason>,
    pub is_to_status: bool,
    /// Zero if it is not known.
    pub sent_version: u64,
}

#[derive(Default)]
pub struct Conflicts {
    pub tries: Ring<Try, 64>,
    /// Of the refused ones.
    pub pace: Pace,
}

impl Conflicts {
    pub fn note(&mut self, attempt: Try, hot_rate: f64) {
        self.tries.retain(|earlier| attempt.time.seconds_since(earlier.time) <= MEMORY_SECONDS);
        self.tries.push(attempt);
        // Batches of audit entries come in any order.
        self.tries.sort_by_key(|attempt| attempt.time);
        if attempt.refusal.is_some() {
            self.pace.note(attempt.time, hot_rate);
        }
    }

    pub fn refused(&self) -> impl DoubleEndedIterator<Item = &Try> {
        self.tries.iter().filter(|attempt| attempt.refusal.is_some())
    }
}

/// The failures that one source tells of, since the last success that it told of.
pub struct Failures {
    pub source: Source,
    /// Thinned, so that they reach far enough back however fast they come.
    pub times: Ring<Time, 16>,
    pub count: u64,
    pub first: Time,
    pub last: Time,
    /// The longest that the source took to tell of them.
    pub silence: f64,
    /// The HTTP status, from the audit log.
    pub code: Option<u16>,
    /// Its verb, and whether it was to the status.
    pub write: Option<(Verb, bool)>,
}

#[derive(Default)]
pub struct Noops {
    pub times: Ring<Time, 16>,
    pub pace: Pace,
}

pub struct Attempts {
    pub party: Party,
    /// The loops that its log or its Events have named.
    pub reconcilers: Ring<Name, 6>,
    /// By its source's clock.
    pub last: Time,
    pub audited: Conflicts,
    pub reported: Conflicts,
    pub reported_by: Source,
    pub contested: Vec<(FieldPath, Name)>,
    pub failures: Vec<Failures>,
    pub noops: Noops,
    /// What was being reconciled, where that is another object.
    pub subject: Option<ObjectRef>,
}

impl Attempts {
    pub fn parties(&self) -> Vec<Party> {
        let named = self.reconcilers.iter().map(|name| Party { reconciler: Some(name.clone()), ..self.party.clone() });
        if self.reconcilers.is_empty() { vec![self.party.clone()] } else { named.collect() }
    }

    pub fn note_contested(&mut self, conflict: &Conflict) {
        if !conflict.contested.is_empty() {
            self.contested = conflict.contested.iter().take(8).cloned().collect();
        }
    }

    /// `count` failures at times from `since` to `time`.
    pub fn note_failures(
        &mut self,
        source: Source,
        (since, time): (Time, Time),
        count: u64,
        spacing: f64,
    ) -> Option<&mut Failures> {
        if !self.failures.iter().any(|failures| failures.source == source) {
            let times = Ring::default();
            self.failures.push(Failures {
                source,
                times,
                count: 0,
                first: time,
                last: time,
                silence: 0.0,
                code: None,
                write: None,
            });
        }
        let failures = self.failures.iter_mut().find(|failures| failures.source == source)?;
        let (elapsed, steps) = (time.seconds_since(since).max(0.0), count.min(8));
        for step in 1..=steps {
            let at = since.plus_seconds(elapsed * step as f64 / steps as f64);
            if failures.times.last().is_none_or(|last| at.seconds_since(*last) >= spacing) {
                failures.times.push(at);
            }
            failures.first = failures.first.min(at);
        }
        (failures.count, failures.last, failures.silence) =
            (failures.count.saturating_add(count), failures.last.max(time), elapsed);
        Some(failures)
    }

    /// The audit log knows best.
    pub fn conflicts(&self) -> &Conflicts {
        if self.audited.pace.count > 0 { &self.audited } else { &self.reported }
    }

    /// A request that stored nothing, as evidence.
    pub fn write(&self, object: &ObjectRef, time: Time, note: String) -> Write {
        Write {
            time,
            writer: self.party.clone(),
            object: object.clone(),
            change: None,
            note: Some(note),
            fields: Vec::new(),
        }
    }

    pub fn describe(&self, object: &ObjectRef, attempt: &Try) -> Write {
        self.write(object, attempt.time, attempt.refusal.map_or("accepted".into(), |reason| format!("409 {reason}")))
    }
}

pub type Attempter = (Controller, ObjectRef);

pub struct AttemptTable(pub Table<Attempter, Attempts>);

impl Default for AttemptTable {
    fn default() -> Self {
        Self(Table::new(MAX_ATTEMPTS, MEMORY_SECONDS))
    }
}

impl AttemptTable {
    pub fn touch(&mut self, key: &Attempter, party: &Party, time: Time) -> Option<&mut Attempts> {
        let make = || Attempts {
            party: party.clone(),
            reconcilers: Ring::default(),
            last: time,
            audited: Conflicts::default(),
            reported: Conflicts::default(),
            reported_by: Source::Logs,
            contested: Vec::new(),
            failures: Vec::new(),
            noops: Noops::default(),
            subject: None,
        };
        let attempts = self.0.touch(key, time, make)?;
        attempts.last = time;
        if party.reconciler.is_some() {
            attempts.party = party.clone();
        }
        Some(attempts)
    }
}
