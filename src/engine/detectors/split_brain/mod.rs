//! A pod that does not hold the lock keeps writing what the leader writes. Refused attempts count too.
//!
//! The healthy twins are shards, which never write the same object, webhooks, which do other work, and the moment at a
//! failover in which the old leader finishes what it was doing.

mod message;
#[cfg(test)]
mod tests;

use super::{Assessment, Context, Depth, Detector, Verdict};
use crate::{
    engine::state::Subject,
    model::{ActivityAction, Cost, Kind, Party, ReasonWord, Source},
};

const WRITES_WITHOUT_LOCK: ReasonWord = "writes_without_the_lock";

/// Fewer can be stragglers.
const MIN_WRITES: usize = 6;

pub struct SplitBrain;

impl Detector for SplitBrain {
    fn kind(&self) -> Kind {
        Kind::SplitBrain
    }

    fn examine(&self, context: &Context<'_>, subject: &Subject) -> Vec<Assessment> {
        let state = context.state;
        let Subject::Replicas(user) = subject else { return Vec::new() };
        let Some(overlap) = state.replicas.accounts.get(user).and_then(|account| account.overlap.as_ref()) else {
            return Vec::new();
        };
        let timing = overlap.writes.timing(&state.thresholds);
        let verdict = if timing.run.seconds() < state.thresholds.split_brain_seconds {
            Verdict::too_short(timing.run.seconds(), state.thresholds.split_brain_seconds)
        } else if (timing.run.count as usize) < MIN_WRITES {
            Verdict::too_few(timing.run.count as usize, MIN_WRITES)
        } else {
            Verdict::Fault(WRITES_WITHOUT_LOCK)
        };
        let described = message::Facts {
            pod: overlap.pod.clone(),
            leader: overlap.leader.clone(),
            was_deposed: overlap.was_deposed,
            latest: overlap.objects.to_vec(),
        };
        vec![Assessment {
            culprits: vec![Party { reconciler: None, ..state.identity.current(&overlap.writer, &overlap.lock) }],
            run: timing.run,
            times: overlap.writes.times.to_vec(),
            gap: timing.next_gap,
            cost: Cost {
                requests_per_second: f64::from(timing.run.count) / timing.run.seconds().max(1.0),
                ..Cost::default()
            },
            source: Source::Audit,
            ..Assessment::new(
                Kind::SplitBrain,
                ActivityAction::Lead,
                Depth::TwoLeaders,
                &overlap.lock,
                verdict,
                described,
            )
        }]
    }
}
