//! What happens below an object: who writes to what it owns, and how many of its pods are deleted.

use super::table::{Ring, Table};
use crate::model::{ObjectRef, Party, Time};

const MAX_OWNERS: usize = 20_000;
const MEMORY_SECONDS: f64 = 2.0 * 3600.0;

/// Pods deleted within this time are one entry, so that a large workload does not fill the ring in one round.
const BATCH_SECONDS: f64 = 2.0;

#[derive(Default)]
pub struct Fallout {
    writers: Ring<Reaction, 12>,
    /// With the number of pods deleted before each.
    deletions: Ring<(Time, u64), 64>,
    pub pods_deleted: u64,
}

struct Reaction {
    party: Party,
    last: Time,
    count: u32,
}

impl Fallout {
    /// Those who have written more than in passing, and since `since`.
    pub fn writers(&self, since: Time) -> impl Iterator<Item = &Party> {
        self.writers
            .iter()
            .filter(move |reaction| reaction.last >= since && reaction.count > 2)
            .map(|reaction| &reaction.party)
    }

    pub fn deletion_times(&self) -> Vec<Time> {
        self.deletions.iter().map(|(time, _)| *time).collect()
    }

    pub fn pods_deleted_before(&self, time: Time) -> u64 {
        self.deletions.iter().find(|(at, _)| *at >= time).map_or(self.pods_deleted, |(_, before)| *before)
    }
}

pub struct Fallouts(pub Table<ObjectRef, Fallout>);

impl Default for Fallouts {
    fn default() -> Self {
        Self(Table::new(MAX_OWNERS, MEMORY_SECONDS))
    }
}

impl Fallouts {
    pub fn note_write(&mut self, owner: &ObjectRef, party: &Party, time: Time) {
        let Some(fallout) = self.0.touch(owner, time, Fallout::default).filter(|_| !party.controller.is_unknown())
        else {
            return;
        };
        match fallout.writers.iter_mut().find(|reaction| reaction.party == *party) {
            Some(reaction) => {
                (reaction.last, reaction.count) = (time.max(reaction.last), reaction.count.saturating_add(1))
            }
            None => fallout.writers.push(Reaction { party: party.clone(), last: time, count: 1 }),
        }
    }

    pub fn note_pod_deleted(&mut self, owner: &ObjectRef, time: Time) {
        let Some(fallout) = self.0.touch(owner, time, Fallout::default) else { return };
        if fallout.deletions.last().is_none_or(|(last, _)| time.seconds_since(*last) >= BATCH_SECONDS) {
            fallout.deletions.push((time, fallout.pods_deleted));
        }
        fallout.pods_deleted += 1;
    }
}
