//! What the decoder makes of a record that matters.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};

use crate::model::LogRecord;

/// A record that tells of a failed reconcile, a 409 or a refused list or watch. `Echoes` says whether it is the first to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mention {
    pub record: LogRecord,
    /// Stands for the statement in the program that wrote it.
    pub(super) statement: u64,
    /// Stands for the one reconcile that it is part of.
    pub(super) reconcile: Option<u64>,
}

impl Mention {
    /// The same for a copy of the record in another file, however that was saved.
    pub fn id(&self) -> u64 {
        let LogRecord { time, origin, reconciler, subject, conflict, .. } = &self.record;
        let target = conflict.as_ref().map(|conflict| &conflict.target);
        hash((time, origin, reconciler, &subject.namespace, &subject.name, target, self.statement, self.reconcile))
    }
}

pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
