//! One 409 is often logged twice: by the reconciler that met it, then by the framework that it was returned to.

use std::collections::VecDeque;

use super::mention::Mention;
use crate::model::LogRecord;

/// An error is returned within a millisecond, unless the process is throttled or a deferred write comes first.
const RETURN_SECONDS: f64 = 0.25;

/// Any other two lines are about one 409 only if no second request could fit between them.
const SAME_MOMENT_SECONDS: f64 = 0.002;

/// Two lines of one reconcile may be this far apart in a log that has only whole seconds.
const SAME_RECONCILE_SECONDS: f64 = 1.0;

/// More workers than this do not meet a 409 in the same moment.
const REMEMBERED: usize = 64;

#[derive(Default)]
pub struct Echoes {
    /// The last line about each recent 409.
    recent: VecDeque<Mention>,
    /// The recent lines about a refused list or watch. client-go logs each twice.
    refused_reads: VecDeque<Mention>,
}

impl Echoes {
    /// Takes lines in the order of their times. Returns what is news in this one, if anything.
    pub fn news(&mut self, mention: Mention) -> Option<LogRecord> {
        let mut record = mention.record.clone();
        if !record.reconcile_failed && record.conflict.is_none() {
            return self.is_new_refusal(mention).then_some(record);
        }
        if record.conflict.is_some() {
            if let Some(first) = self.recent.iter().rposition(|earlier| mention.echoes(earlier)) {
                self.recent.remove(first);
                record.conflict = None;
            } else if self.recent.len() == REMEMBERED {
                self.recent.pop_front();
            }
            // A framework has the last word.
            if !record.reconcile_failed {
                self.recent.push_back(mention);
            }
        }
        (record.reconcile_failed || record.conflict.is_some()).then_some(record)
    }

    fn is_new_refusal(&mut self, mention: Mention) -> bool {
        if let Some(first) = self.refused_reads.iter().rposition(|earlier| mention.repeats_refusal(earlier)) {
            self.refused_reads.remove(first);
            return false;
        }
        if self.refused_reads.len() == REMEMBERED {
            self.refused_reads.pop_front();
        }
        self.refused_reads.push_back(mention);
        true
    }
}

impl Mention {
    fn repeats_refusal(&self, earlier: &Self) -> bool {
        self.record.origin == earlier.record.origin
            && self.record.refused == earlier.record.refused
            && self.statement != earlier.statement
            && self.record.time.seconds_since(earlier.record.time) <= RETURN_SECONDS
    }

    fn echoes(&self, earlier: &Self) -> bool {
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
        this.origin == that.origin
            && self.statement != earlier.statement
            && this.time.seconds_since(that.time) <= patience
            && agree(self.reconcile, earlier.reconcile)
            && agree(target(this), target(that))
            && (target(this).is_some() || agree(name(this), name(that)))
    }
}
