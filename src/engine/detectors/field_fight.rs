//! Writers alternate on a field, and at least one keeps restoring its value.
//!
//! Under two names, the healthy twins are drift that is corrected now and then, a request that one side makes and the
//! other clears, and a state that several controllers move forward. Under one name, they are gauges and states that
//! follow the world and so return to earlier values: the more a value looks like a state, the faster it must flip.

use super::{Case, MAX_FIELDS, most, values};
use crate::{
    engine::{
        fingerprint::Code,
        history::{Nature, Shown, TURNS, Track, Turn, times},
        identity::is_control_plane,
        known_writers::Excuse,
        prose,
        rhythm::{self, Run},
        symptom::{Symptom, add_party},
    },
    model::{Controller, Kind, Party, Pattern, Time},
};

/// Copies of a program have a value each, and there are few of them.
const MAX_VALUES: usize = 4;

/// A controller answers a watch event within this.
const PROMPT_SECONDS: f64 = 5.0;

/// The longest round that still counts under one name, if one value is undone promptly.
const SNAP_BACK_ROUND_SECONDS: f64 = 1200.0;

struct Fight<'h> {
    track: &'h Track,
    turns: Vec<&'h Turn>,
    pattern: Pattern,
    restored: Vec<Time>,
    tentative: bool,
}

/// A turn, with the controller that made it.
type Move<'h> = (&'h Turn, Controller);

pub fn detect(case: &Case<'_>) -> Option<Symptom> {
    let contested = case.history.tracks.iter().filter(|track| can_be_contested(track));
    let mut fights: Vec<_> =
        contested.filter_map(|track| rivals(case, track).or_else(|| one_name(case, track))).collect();
    fights.sort_by_key(|fight| {
        let track = fight.track;
        (fight.tentative, fight.pattern, track.is_status(), track.is_metadata(), track.path.len(), &track.path)
    });
    let lead = fights.first()?;
    let alike: Vec<_> =
        fights.iter().filter(|fight| (fight.tentative, fight.pattern) == (lead.tentative, lead.pattern)).collect();
    let mut culprits = Vec::new();
    alike.iter().flat_map(|fight| combatants(case, fight)).for_each(|party| add_party(&mut culprits, &party));
    culprits.sort_by_cached_key(|culprit| {
        (culprit.controller.is_unknown(), is_control_plane(&culprit.controller), culprit.clone())
    });
    let times = times(&lead.turns);
    let writes = lead.track.pace.run(&times);
    let restored = Run::of(&lead.restored);
    let per_round = (times.len() as f64 / lead.restored.len() as f64).round().max(2.0) as u32;
    let last = if lead.pattern == Pattern::OneName { writes.last } else { restored.last };
    let run = Run { first: writes.first, last, count: restored.count.max(writes.count / per_round), ..restored };
    Some(Symptom {
        pattern: Some(lead.pattern).filter(|_| culprits.iter().any(|culprit| !culprit.controller.is_unknown())),
        fields: alike.iter().map(|fight| fight.track.path.clone()).take(MAX_FIELDS).collect(),

        writes_per_second: case.rate(&times),
        deed: deed(case, lead, &culprits),
        unit: "round trip",
        advice: advice(case, lead, &culprits),
        values: values(&lead.turns),
        tentative: lead.tentative,
        ..Symptom::new(Kind::FieldFight, case.object, culprits, run)
    })
}

fn can_be_contested(track: &Track) -> bool {
    let is_value = |turn: &Turn| !matches!(turn.reading.nature, Nature::Nothing | Nature::Keys);
    let returns = |(index, turn): (usize, &Turn)| track.turns[..index].iter().any(|earlier| earlier.to == turn.to);
    track.turns.len() >= 4 && most(&track.turns, is_value) && track.turns.iter().enumerate().any(returns)
}

fn rivals<'h>(case: &Case<'_>, track: &'h Track) -> Option<Fight<'h>> {
    let turns: Vec<&Turn> = track.turns.iter().filter(|turn| !turn.prompted).collect();
    let times = times(&turns);
    let rate = case.steady_rate(&times);
    let is_known = |turn: &&Turn| turn.excuse == Excuse::TakesTurns || turn.is_excused(rate);
    if turns.iter().all(is_known)
        || is_a_request(&turns)
        || !track.pace.persists(&times, case.thresholds.sustained_seconds)
    {
        return None;
    }
    // A writer that left no trace and removed nothing may be the same one again.
    let remover_counts = is_removal_a_move(track, &turns);
    let moves: Vec<Move<'_>> = (turns.iter())
        .filter(|turn| !turn.writer.is_unknown() || (remover_counts && turn.reading.removes))
        .map(|turn| (*turn, track.controller_of(turn, case.object, case.identity)))
        .collect();
    let repeats = moves.windows(2).filter(|pair| pair[0].1 == pair[1].1).count();
    if track.is_status() && repeats * 4 > moves.len() {
        return None;
    }
    let mut sides: Vec<&Controller> = moves.iter().map(|(_, side)| side).collect();
    sides.sort();
    sides.dedup();
    let restored: Vec<Vec<Time>> = sides.iter().map(|side| restorations(&moves, side)).collect();
    let best = restored.iter().map(Vec::len).max()?;
    // The same side each time, so that rounds can be counted from one look to the next.
    let restored = restored.into_iter().find(|times| times.len() + 1 >= best && !times.is_empty())?;
    // People retry a change a few times before they see what undoes it.
    let has_person = turns.iter().any(|turn| turn.writer.is_person());
    let needed = case.thresholds.fight_rounds as usize * if has_person { 2 } else { 1 };
    let is_clear = best >= needed.min(TURNS / 2 - 1) && (needed < TURNS / 2 || track.pace.count as usize >= 2 * needed);
    let is_likely =
        !has_person && moves.len() >= 5 && repeats == 0 && best >= 2 && !sides.iter().any(|side| side.is_unknown());
    let turns = moves.iter().map(|(turn, _)| *turn).collect();
    (is_clear || is_likely).then_some(Fight { track, turns, pattern: Pattern::Rivals, restored, tentative: !is_clear })
}

/// One side sets a new time or token when it wants something, and the other clears it.
fn is_a_request(turns: &[&Turn]) -> bool {
    let (cleared, set): (Vec<&Turn>, Vec<&Turn>) = turns.iter().partition(|turn| turn.to.is_none());
    let is_token = |turn: &&Turn| {
        matches!(turn.reading.nature, Nature::Time | Nature::Identifier | Nature::Number)
            && set.iter().filter(|other| other.to == turn.to).count() == 1
    };
    !cleared.is_empty() && most(&set, is_token) && !is_undone_promptly(turns, |turn| turn.to.is_none())
}

/// A controller that clears its own marker, or one that was a request to it, leaves no trace either.
fn is_removal_a_move(track: &Track, turns: &[&Turn]) -> bool {
    let added: Vec<&Turn> = turns.iter().copied().filter(|turn| !turn.reading.removes).collect();
    let is_constant = most(&added, |turn| added.iter().filter(|other| other.to == turn.to).count() > 1);
    if most(&added, |turn| turn.reading.nature == Nature::Time) {
        return false;
    }
    let is_member = most(&added, |turn| matches!(turn.reading.nature, Nature::Item | Nature::Members { .. }));
    (is_constant && !track.is_status())
        || ((is_constant || is_member) && is_undone_promptly(turns, |turn| turn.reading.removes))
}

/// When `side` put its usual value back after another's write.
fn restorations(moves: &[Move<'_>], side: &Controller) -> Vec<Time> {
    let own = || moves.iter().filter(|(_, by)| by == side).map(|(turn, _)| turn.to);
    let usual = own().max_by_key(|value| own().filter(|other| other == value).count());
    let restores = |pair: &&[Move<'_>]| pair[0].1 != *side && pair[1].1 == *side && Some(pair[1].0.to) == usual;
    moves.windows(2).filter(restores).map(|pair| pair[1].0.time).collect()
}

fn one_name<'h>(case: &Case<'_>, track: &'h Track) -> Option<Fight<'h>> {
    let turns = case.unexplained(track);
    let times = times(&turns);
    let mut distinct: Vec<Option<Code>> = turns.iter().map(|turn| turn.to).collect();
    distinct.sort();
    distinct.dedup();
    let enough = (2 * case.thresholds.fight_rounds as usize).max(2 * distinct.len() + 2).min(TURNS);
    let is_shaped = (2..=MAX_VALUES).contains(&distinct.len())
        && turns.len() >= enough
        && track.condition.is_none()
        && !most(&turns, |turn| turn.reading.nature == Nature::Order || turn.writer.is_person())
        && !most(&turns, |turn| case.history.changed_elsewhere(turn.write, |other| other.condition.is_some()))
        && track.pace.persists(&times, case.thresholds.sustained_seconds);
    let named =
        || case.parties(track, &turns).into_iter().map(|party| party.controller).filter(|name| !name.is_unknown());
    let is_fight = is_shaped
        && named().min() == named().max()
        && (case.is_hot(track, &times) || accounts_alternate(&turns) || flips_too_fast(track, &turns, &distinct));
    let anchor = distinct
        .iter()
        .max_by_key(|value| turns.iter().filter(|turn| turn.to == **value).count() * 4 >= turns.len())?;
    let restored = turns.iter().filter(|turn| turn.to == *anchor).map(|turn| turn.time).collect();
    // If one value is never signed, it is somebody else's.
    let has_stranger = |value: &Option<Code>| {
        value.is_some()
            && turns.iter().all(|turn| turn.to != *value || turn.writer.is_unknown() && !turn.reading.removes)
    };
    let pattern = if distinct.iter().any(has_stranger) { Pattern::Rivals } else { Pattern::OneName };
    is_fight.then_some(Fight { track, pattern, restored, turns, tentative: false })
}

/// The audit log shows two accounts, or two pods, each with a value of its own.
fn accounts_alternate(turns: &[&Turn]) -> bool {
    let signed: Vec<&Turn> = turns.iter().copied().filter(|turn| turn.writer.account.is_some()).collect();
    let is_loyal =
        |turn: &&Turn| signed.iter().all(|other| other.writer.account != turn.writer.account || other.to == turn.to);
    signed.len() >= 6 && signed.iter().all(is_loyal)
}

fn flips_too_fast(track: &Track, turns: &[&Turn], distinct: &[Option<Code>]) -> bool {
    let gap = rhythm::mean_gap(&times(turns));
    let snaps_back = || {
        let is_brief = |value: &Option<Code>| is_undone_promptly(turns, |turn| turn.to == *value);
        // A controller may pause something for a moment on each pass.
        let is_a_switch = turns.iter().any(|turn| matches!(turn.reading.shown, Shown::Word(_)));
        !is_a_switch && gap * 2.0 <= SNAP_BACK_ROUND_SECONDS && distinct.iter().any(is_brief)
    };
    let is = |nature: Nature| most(turns, |turn| turn.reading.nature == nature);
    let keeps_its_size = turns.iter().all(|turn| turn.reading.amount == turns[0].reading.amount);
    let is_list = most(turns, |turn| matches!(turn.reading.nature, Nature::Members { .. }));
    let comes_and_goes = distinct.contains(&None) || (is_list && !keeps_its_size);
    match () {
        () if turns.iter().any(|turn| turn.reading.in_progress) => false,
        () if comes_and_goes => {
            !track.is_status() && (gap <= PROMPT_SECONDS || is_undone_promptly(turns, |turn| turn.reading.removes))
        }
        () if is(Nature::Time) || is(Nature::Item) => false,
        () if is(Nature::Number) && track.is_status() => distinct.len() == 2 && turns.len() == TURNS && gap <= 3.0,
        () if is(Nature::Number) => distinct.len() == 2 && ((turns.len() == TURNS && gap <= 20.0) || snaps_back()),
        () if is(Nature::Identifier) || is_list || !(track.is_status() || track.is_metadata()) => {
            gap <= 60.0 || snaps_back()
        }
        // A pass that says "reconciling" for a moment leaves one value standing nearly all the time.
        () => {
            track.path.contains(".conditions[")
                && gap <= 20.0
                && distinct.iter().all(|value| share_of_time(turns, *value) <= 0.75)
        }
    }
}

/// Whether the turns that `is_meant` picks stand only for a moment.
fn is_undone_promptly(turns: &[&Turn], is_meant: impl Fn(&Turn) -> bool) -> bool {
    let stood: Vec<f64> = turns
        .windows(2)
        .filter(|pair| is_meant(pair[0]))
        .map(|pair| pair[1].time.seconds_since(pair[0].time))
        .collect();
    stood.len() >= 3 && most(&stood, |seconds| *seconds <= PROMPT_SECONDS)
}

fn share_of_time(turns: &[&Turn], value: Option<Code>) -> f64 {
    let stood =
        turns.windows(2).filter(|pair| pair[0].to == value).map(|pair| pair[1].time.seconds_since(pair[0].time));
    stood.sum::<f64>() / rhythm::span(&times(turns)).max(1e-3)
}

/// Someone who wrote the field once in passing is no party to the fight.
fn combatants(case: &Case<'_>, fight: &Fight<'_>) -> Vec<Party> {
    let side = |turn: &Turn| fight.track.controller_of(turn, case.object, case.identity);
    let sides: Vec<Controller> = fight.turns.iter().map(|turn| side(turn)).collect();
    let is_regular = |own: &Controller| sides.iter().filter(|other| *other == own).count() > 1;
    let turns: Vec<&Turn> =
        fight.turns.iter().zip(&sides).filter(|(_, side)| is_regular(side)).map(|(turn, _)| *turn).collect();
    let mut parties = case.parties(fight.track, &turns);
    if fight.pattern == Pattern::OneName && parties.len() > 1 {
        parties.retain(|party| !party.controller.is_unknown());
    }
    parties
}

fn deed(case: &Case<'_>, fight: &Fight<'_>, culprits: &[Party]) -> String {
    let (path, names) = (&fight.track.path, prose::parties(culprits));
    if culprits.iter().all(|culprit| culprit.controller.is_unknown()) {
        return format!("Unidentified writers keep overwriting each other's value of {path}");
    }
    if fight.pattern == Pattern::OneName {
        return format!("Copies or loops of {names} keep overwriting each other's value of {path}");
    }
    let latest = |party: &Party| {
        let is_own = |turn: &&&Turn| fight.track.controller_of(turn, case.object, case.identity) == party.controller;
        Some((prose::party(party), &fight.turns.iter().rfind(is_own)?.reading))
    };
    let sides: Vec<_> = culprits.iter().filter_map(latest).collect();
    let sentence = match &sides[..] {
        [(adder, added), (remover, removed)] | [(remover, removed), (adder, added)]
            if removed.removes && !added.removes =>
        {
            Some(format!("{remover} keeps removing what {adder} puts in {path}"))
        }
        [(one, first), (other, second)] => (first.shown.text().zip(second.shown.text()))
            .map(|(first, second)| format!("{one} sets {path} to {first}, and {other} sets it to {second}")),
        _ => None,
    };
    sentence.unwrap_or_else(|| format!("{names} keep overwriting each other's value of {path}"))
}

fn advice(case: &Case<'_>, fight: &Fight<'_>, culprits: &[Party]) -> String {
    let (path, names) = (&fight.track.path, prose::parties(culprits));
    let owners = prose::inspect(case.object, "--show-managed-fields");
    if fight.pattern == Pattern::OneName {
        let share = if path.contains(".conditions[") {
            "give each loop a condition type of its own".into()
        } else {
            format!("give {path} to one loop")
        };
        return format!(
            "If {names} is installed twice, or its replicas run without leader election, stop one or give each its own objects. \
             If not, its loops disagree: report it. For the author: {share}, write with Patch rather than Update, and only on a real change."
        );
    }
    if path.ends_with(".spec.replicas") {
        return format!(
            "Remove spec.replicas from the applied manifest, or have the deploying tool ignore that field, so that the autoscaler alone sets it; \
             {owners} shows who owns it. For the author: leave replicas unset when something else may scale the object."
        );
    }
    let unnamed = match culprits.iter().any(|culprit| culprit.controller.is_unknown()) {
        true => " A removal leaves no trace in the object: the audit log names the other party.",
        false => "",
    };
    format!(
        "Decide which of {names} owns {path}, then make their settings agree or have the other ignore it; {owners} shows who owns it now.{unnamed} \
         For the author: write only the fields that are yours, with server-side Apply or Patch, and keep what others have set."
    )
}
