//! One 409 is often logged twice: by the reconciler that met it, then by the framework that it was returned to. So are
//! some failures, and an informer's refused list.

use std::collections::VecDeque;

use super::mention::Mention;
use crate::model::LogRecord;

/// An error is returned within a millisecond, unless the process is throttled or a deferred write comes first.
const RETURN_SECONDS: f64 = 0.25;

/// Any other two lines are about one 409 only if no second request could fit between them.
const SAME_MOMENT_SECONDS: f64 = 0.002;

/// Two lines of one reconcile may be this far apart in a log that has only whole seconds.
const SAME_RECONCILE_SECONDS: f64 = 1.0;

/// A program may update the object's status between two lines about one failure.
const SAME_FAILURE_SECONDS: f64 = 60.0;

/// More workers than this do not meet a 409 in the same moment.
const REMEMBERED: usize = 64;

#[derive(Default)]
pub struct Echoes {
    /// The last line about each recent 409.
    conflicts: Recent,
    /// The recent failures whose reconcile has an id.
    failures: Recent,
    refused_reads: Recent,
}

impl Echoes {
    /// Takes lines in the order of their times. Returns what is news in this one, if anything.
    pub fn news(&mut self, mention: Mention) -> Option<LogRecord> {
        let mut record = mention.record.clone();
        if !record.reconcile_failed && record.conflict.is_none() {
            if self.refused_reads.take(|earlier| mention.repeats_refusal(earlier)).is_some() {
                return None;
            }
            self.refused_reads.push(mention);
            return Some(record);
        }
        if record.reconcile_failed && mention.reconcile.is_some() {
            match self.failures.take(|earlier| mention.repeats_failure(earlier)) {
                Some(earlier) if earlier.record.conflict.is_some() => return None,
                Some(_) => record.reconcile_failed = false,
                None => self.failures.push(mention.clone()),
            }
        }
        if record.conflict.is_some() {
            let earlier = self.conflicts.take(|earlier| mention.repeats_conflict(earlier));
            if earlier.is_some() {
                record.conflict = None;
            }
            // One line at most follows the framework's. Any further line is about the next reconcile.
            if !earlier.is_some_and(|earlier| earlier.record.reconcile_failed) {
                self.conflicts.push(mention);
            }
        }
        (record.reconcile_failed || record.conflict.is_some()).then_some(record)
    }
}

#[derive(Default)]
struct Recent(VecDeque<Mention>);

impl Recent {
    fn push(&mut self, mention: Mention) {
        if self.0.len() == REMEMBERED {
            self.0.pop_front();
        }
        self.0.push_back(mention);
    }

    /// Removes the latest line that is `wanted`.
    fn take(&mut self, wanted: impl Fn(&Mention) -> bool) -> Option<Mention> {
        let position = self.0.iter().rposition(wanted)?;
        self.0.remove(position)
    }
}

impl Mention {
    fn repeats_failure(&self, earlier: &Self) -> bool {
        self.reconcile == earlier.reconcile
            && self.record.origin == earlier.record.origin
            && self.statement != earlier.statement
            && self.record.time.seconds_since(earlier.record.time) <= SAME_FAILURE_SECONDS
    }

    fn repeats_refusal(&self, earlier: &Self) -> bool {
        self.record.origin == earlier.record.origin
            && self.record.refused == earlier.record.refused
            && self.statement != earlier.statement
            && self.record.time.seconds_since(earlier.record.time) <= RETURN_SECONDS
    }

    fn repeats_conflict(&self, earlier: &Self) -> bool {
        fn agree<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
            one.zip(other).is_none_or(|(one, other)| one == other)
        }
        let (this, that) = (&self.record, &earlier.record);
        let target = |record: &LogRecord| record.conflict.as_ref()?.target.clone();
        let name = |record: &LogRecord| Some(record.subject.name.clone()).filter(|name| !name.is_empty());
        let patience = match (this.reconcile_failed, self.reconcile.and(earlier.reconcile)) {
            (true, Some(_)) => SAME_RECONCILE_SECONDS,
            (true, None) => RETURN_SECONDS,
            (false, _) => SAME_MOMENT_SECONDS,
        };
        !(this.reconcile_failed && that.reconcile_failed)
            && this.origin == that.origin
            && self.statement != earlier.statement
            && this.time.seconds_since(that.time) <= patience
            && agree(self.reconcile, earlier.reconcile)
            && agree(target(this), target(that))
            && (target(this).is_some() || agree(name(this), name(that)))
    }
}
