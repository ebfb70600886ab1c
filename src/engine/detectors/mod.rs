//! One file for each kind of finding. Each says what the fault is and what healthy behaviour resembles it.

pub mod condition_flap;
pub mod conflict_loop;
pub mod degraded_by_conflict;
pub mod error_loop;
pub mod field_fight;
pub mod hot_loop;
pub mod leader_flap;
pub mod noop_writes;
mod progress;
pub mod recreate_loop;
pub mod stuck_lock;

use super::{
    fingerprint::Code,
    history::{History, Track, Turn},
    identity::Identity,
    rhythm,
    symptom::{Symptom, add_party},
};
use crate::model::{ObjectRef, Party, Thresholds, Time};

/// Enough to show a fault, and few enough to read.
const MAX_FIELDS: usize = 8;

/// An object that keeps changing, as the detectors of stored changes see it.
pub struct Case<'c> {
    pub object: &'c ObjectRef,
    pub version: u64,
    pub history: &'c History,
    pub identity: &'c Identity,
    pub thresholds: &'c Thresholds,
    /// When pods below it were deleted before they had finished.
    pub pod_deletions: &'c [Time],
    /// Its hot loop so far.
    pub hot_loop: Option<&'c Symptom>,
}

impl Case<'_> {
    pub fn symptoms(&self) -> impl Iterator<Item = Symptom> {
        [field_fight::detect(self), condition_flap::detect(self), hot_loop::detect(self)].into_iter().flatten()
    }

    /// The rate of `times`, which one burst does not inflate.
    fn rate(&self, times: &[Time]) -> f64 {
        // The object's own average has reached 63% of a steady rate when a loop is first found.
        let ceiling = 1.6 * self.history.per_second(self.history.last_write);
        rhythm::per_second(times).min(ceiling.max(self.thresholds.hot_writes_per_second))
    }

    fn is_hot(&self, track: &Track, times: &[Time]) -> bool {
        times.len() >= 8
            && track.pace.busy_seconds() >= self.thresholds.sustained_seconds
            && rhythm::per_second(times) >= self.thresholds.hot_writes_per_second
    }

    fn unexplained<'t>(&self, track: &'t Track) -> Vec<&'t Turn> {
        let times: Vec<Time> = track.turns.iter().map(|turn| turn.time).collect();
        track.unexplained(self.steady_rate(&times))
    }

    /// The rate that a known timer is held to. A watch that catches up delivers its writes in a burst, which the
    /// longer average hardly feels.
    fn steady_rate(&self, times: &[Time]) -> f64 {
        rhythm::per_second(times).min(self.history.per_second(self.history.last_write))
    }

    fn parties(&self, track: &Track, turns: &[&Turn]) -> Vec<Party> {
        let mut parties = Vec::new();
        track.parties(turns, self.object, self.identity).iter().for_each(|party| add_party(&mut parties, party));
        parties
    }
}

fn most<T>(items: &[T], holds: impl Fn(&T) -> bool) -> bool {
    items.iter().filter(|item| holds(item)).count() * 2 > items.len()
}

fn values(turns: &[&Turn]) -> Vec<(Code, Time)> {
    turns.iter().filter_map(|turn| Some((turn.to.filter(|code| code.is_hash())?, turn.time))).collect()
}

/// How far each turn moved the amount. The first is left out: a string's first reading has nothing to be compared with.
fn steps<'t>(turns: &'t [&Turn]) -> impl Iterator<Item = f64> + 't {
    turns.windows(2).skip(1).map(|pair| pair[1].reading.amount - pair[0].reading.amount)
}
