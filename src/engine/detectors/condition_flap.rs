//! A condition keeps flipping between True and False.
//!
//! The healthy twins are a condition that answers a new spec or a pod's health, a pass that shows `Unknown` or
//! `Reconciling` for a moment, and a condition that says what is going on rather than whether all is well.

use super::{Case, MAX_FIELDS};
use crate::{
    engine::{
        fingerprint::Code,
        history::{Track, Turn, names_an_activity, times},
        prose, rhythm,
        symptom::Symptom,
    },
    model::Kind,
};

/// Outages further apart than this are separate affairs.
const ROUND_SECONDS: f64 = 600.0;

/// These follow demand.
const OCCUPATIONS: [&str; 3] = ["Active", "Idle", "Busy"];

pub fn detect(case: &Case<'_>) -> Option<Symptom> {
    let mut flapping: Vec<_> =
        case.history.tracks.iter().filter_map(|track| Some((track, flips(case, track)?))).collect();
    flapping.sort_by_key(|(track, _)| &track.path);
    let (track, flips) = flapping.first()?;
    let times = times(flips);

    let culprits = case.parties(track, flips);
    let names = prose::parties(&culprits);
    let condition = track.condition.as_deref().unwrap_or_default();
    Some(Symptom {
        fields: flapping.iter().map(|(track, _)| track.path.clone()).take(MAX_FIELDS).collect(),

        writes_per_second: case.rate(&times),
        deed: format!("{names} keeps flipping {condition} between True and False with no change to the spec"),
        unit: "flip",
        advice: format!(
            "Read the condition's reason and the Events with {}, and check whatever {names} probes for it; \
             alerts and rollouts that wait on {condition} flap with it. For the author: report a failure only once it has \
             lasted, and keep the last status while a check is under way.",
            prose::kubectl("describe", case.object, "")
        ),
        ..Symptom::new(Kind::ConditionFlap, case.object, culprits, track.pace.run(&times))
    })
}

fn flips<'h>(case: &Case<'_>, track: &'h Track) -> Option<Vec<&'h Turn>> {
    track.condition.as_ref().filter(|name| !names_an_activity(name) && !OCCUPATIONS.contains(&&***name))?;
    let unexplained = case.unexplained(track);
    let is_definite = |status: &Code| [Code::TRUE_STATUS, Code::FALSE_STATUS].contains(status);
    let mut status = track.turns.first()?.from.filter(is_definite);
    let mut flips = Vec::new();
    for turn in track.turns.iter().filter(|turn| turn.to.as_ref().is_some_and(is_definite)) {
        let flipped = std::mem::replace(&mut status, turn.to).is_some_and(|before| Some(before) != turn.to);
        if flipped && !turn.reading.in_progress && unexplained.iter().any(|other| other.write == turn.write) {
            flips.push(turn);
        }
    }
    let to_true = flips.iter().filter(|turn| turn.to == Some(Code::TRUE_STATUS)).count();
    let (rounds, times) = (to_true.min(flips.len() - to_true), times(&flips));
    let needed = case.thresholds.flap_rounds as usize;
    let is_enough = rounds >= needed || (rounds >= 6 && track.pace.count as usize >= 2 * needed);
    let latest = &times[times.len().saturating_sub(2 * needed)..];
    let is_frequent = 2.0 * rhythm::mean_gap(latest) <= ROUND_SECONDS;
    (is_enough && is_frequent && track.pace.persists(&times, case.thresholds.sustained_seconds)).then_some(flips)
}
