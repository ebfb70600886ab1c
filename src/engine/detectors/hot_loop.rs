//! One controller rewrites an object, and it never settles.
//!
//! The healthy twins are timers, gauges and progress. So a field loops only if it changes about once a second or
//! faster, if the change is of no use to anyone, if it grows without end, if its gaps are those of a retry that keeps
//! failing, or if each change replaces pods. Progress toward an end excuses the writes that carry it.

use std::collections::BTreeSet;

use super::{Case, MAX_FIELDS, most, progress, steps, values};
use crate::{
    engine::{
        history::{Nature, TURNS, Track, Turn, times},
        known_writers::Excuse,
        prose, rhythm,
        symptom::Symptom,
    },
    model::{Kind, Pattern, Severity},
};

/// Fewer changes than this can be chance.
const MIN_TURNS: usize = 6;

/// A loop near the threshold must not come and go, so it holds down to this share of it. A 2 s timer is below that.
const HOLD_SHARE: f64 = 0.77;

/// No resync is this quick, so a needless rewrite at this pace feeds on itself.
const NEEDLESS_GAP_SECONDS: f64 = 8.0;

/// Copies of one item that make a list a leak.
const LEAKED_COPIES: usize = 8;

/// A list of distinct items may be a record of real work, so it must grow this fast, by this much.
const GROWTH_GAP_SECONDS: f64 = 5.0;
const GROWTH_STEPS: u32 = 60;

/// Restarts on a schedule are further apart than the first, and releases of new settings than the second.
const HARMFUL_GAP_SECONDS: f64 = 600.0;
const DOUBTFUL_GAP_SECONDS: f64 = 150.0;
const HARMFUL_ROUNDS: usize = 5;

/// Why a field counts, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ground {
    Harmful,
    Fast,
    BackingOff,
    Growing,
    Needless,
    NeedlessButSlow,
}

struct Looping<'h> {
    track: &'h Track,
    turns: Vec<&'h Turn>,
    ground: Ground,
    pattern: Pattern,
}

pub fn detect(case: &Case<'_>) -> Option<Symptom> {
    let mut looping: Vec<_> = case.history.tracks.iter().filter_map(|track| judge(case, track)).collect();
    looping.retain(|field| match field.ground {
        Ground::Fast | Ground::Growing | Ground::Needless => !progress::goes_with(case, field.track, &field.turns),
        Ground::BackingOff => !progress::is_polled(case, field.track),
        Ground::Harmful | Ground::NeedlessButSlow => true,
    });
    let telling = [Pattern::Growth, Pattern::Counter, Pattern::Reorder, Pattern::VolatileValue, Pattern::Timestamps];
    looping.sort_by_key(|field| {
        let rank = telling.iter().position(|pattern| *pattern == field.pattern).unwrap_or(telling.len());
        (field.ground, rank, field.track.is_status(), &field.track.path)
    });
    let lead = looping.first()?;
    let times = times(&lead.turns);

    let mut culprits = case.parties(lead.track, &lead.turns);
    if culprits.len() > 1 {
        culprits.retain(|culprit| !culprit.controller.is_unknown());
    }
    let alike = looping.iter().filter(|field| {
        field.ground == lead.ground
            && case.parties(field.track, &field.turns).iter().any(|party| culprits.contains(party))
    });
    let fields = alike.map(|field| field.track.path.clone()).filter(|path| !path.is_empty()).take(MAX_FIELDS).collect();
    let rate = case.rate(&times);
    let pace = match lead.ground {
        Ground::BackingOff => format!("now {} apart", prose::duration(rhythm::recent_gap(&times))),
        _ => prose::rate(rate),
    };
    Some(Symptom {
        pattern: Some(if lead.ground == Ground::BackingOff { Pattern::Backoff } else { lead.pattern }),
        severity: match lead.ground {
            Ground::Harmful => Severity::Critical,
            Ground::NeedlessButSlow => Severity::Info,
            _ => Severity::Warning,
        },
        fields,
        writes_per_second: rate,
        deed: format!("{} {}", prose::parties(&culprits), deed(lead)),
        unit: "write",
        remark: format!(", {pace}"),
        advice: advice(case, lead, &prose::parties(&culprits)),
        values: values(&lead.turns),
        ..Symptom::new(Kind::HotLoop, case.object, culprits, lead.track.pace.run(&times))
    })
}

fn judge<'h>(case: &Case<'_>, track: &'h Track) -> Option<Looping<'h>> {
    if track.turns.len() < 4 {
        return None;
    }
    let turns = case.unexplained(track);
    let (times, pattern) = (times(&turns), pattern(&turns));
    let gap = rhythm::mean_gap(&times);
    let persists = || track.pace.persists(&times, case.thresholds.sustained_seconds);
    let earlier = case.hot_loop.filter(|earlier| earlier.fields.contains(&track.path) || track.path.is_empty());
    let was_backing_off = || earlier.is_some_and(|earlier| earlier.pattern == Some(Pattern::Backoff));
    let least_rate = HOLD_SHARE * case.thresholds.hot_writes_per_second;
    let is_still_hot = earlier.is_some_and(|earlier| {
        earlier.severity > Severity::Info
            && earlier.writes_per_second.min(rhythm::per_second(&times)) >= least_rate
            && rhythm::recent_gap(&times) <= 2.0 / least_rate
    });
    let ground = if replaces_pods(case, track, &turns) {
        Ground::Harmful
    } else if case.is_hot(track, &times) || is_still_hot || is_hot_in_turns(case, track, &turns) {
        Ground::Fast
    } else if rhythm::backs_off(&times) || (was_backing_off() && rhythm::keeps_backing_off(&times)) {
        Ground::BackingOff
    } else if pattern == Pattern::Growth && leaks(track, &turns, gap) && persists() {
        Ground::Growing
    } else if is_needless(case, &turns) && persists() {
        if gap < NEEDLESS_GAP_SECONDS && turns.len() >= 2 * MIN_TURNS {
            Ground::Needless
        } else {
            Ground::NeedlessButSlow
        }
    } else {
        return None;
    };
    Some(Looping { track, turns, ground, pattern })
}

/// A pass of two or three writes, each to a field of its own, that together are as fast as a loop.
fn is_hot_in_turns(case: &Case<'_>, track: &Track, turns: &[&Turn]) -> bool {
    let hot = case.thresholds.hot_writes_per_second;
    let is_brisk = |turns: &[&Turn]| turns.len() == TURNS && rhythm::per_second(&times(turns)) >= hot / 2.0;
    let Some((first, last)) = turns.first().zip(turns.last()).filter(|_| is_brisk(turns)) else { return false };
    let brisk = case.history.tracks.iter().map(|other| case.unexplained(other)).filter(|turns| is_brisk(turns));
    let is_beside =
        |turn: &&Turn| turn.writer.manager == last.writer.manager && (first.write..last.write).contains(&turn.write);
    let writes: BTreeSet<u32> = brisk.flatten().filter(is_beside).map(|turn| turn.write).collect();
    track.pace.streak_seconds() >= case.thresholds.sustained_seconds
        && writes.len() as f64 >= 1.3 * hot * last.time.seconds_since(first.time).max(TURNS as f64 / hot)
}

fn pattern(turns: &[&Turn]) -> Pattern {
    let is = |test: fn(Nature) -> bool| most(turns, |turn| test(turn.reading.nature));
    let rises = || turns.len() > 2 && steps(turns).all(|step| step > 0.0);
    match () {
        () if is(|nature| nature == Nature::Nothing) => Pattern::NoChange,
        () if is(|nature| matches!(nature, Nature::Time | Nature::IdleTransition)) => Pattern::Timestamps,
        () if is(|nature| nature == Nature::Order) => Pattern::Reorder,
        () if is(|nature| nature == Nature::Number) && rises() => Pattern::Counter,
        () if rises() => Pattern::Growth,
        () => Pattern::VolatileValue,
    }
}

fn leaks(track: &Track, turns: &[&Turn], gap: f64) -> bool {
    let copies = turns.iter().filter(|turn| turn.reading.nature == Nature::Members { repeats: true }).count();
    copies >= LEAKED_COPIES
        || (turns.len() == TURNS && gap <= GROWTH_GAP_SECONDS && track.pace.streak_count >= GROWTH_STEPS)
}

fn is_needless(case: &Case<'_>, turns: &[&Turn]) -> bool {
    let is_idle = |turn: &&&Turn| {
        matches!(turn.reading.nature, Nature::Nothing | Nature::Order | Nature::IdleTransition)
            && turn.excuse != Excuse::Reports
            && !turn.writer.is_person()
            && !case.history.brought_news(turn.write)
    };
    let idle = turns.iter().filter(is_idle).count();
    idle >= MIN_TURNS && idle * 4 >= turns.len() * 3
}

/// A stamp or a hash in a pod template, as opposed to a new image or a new size.
fn replaces_pods(case: &Case<'_>, track: &Track, turns: &[&Turn]) -> bool {
    let Some(rounds) = turns.last_chunk::<HARMFUL_ROUNDS>().filter(|_| !case.pod_deletions.is_empty()) else {
        return false;
    };
    let is_noise = most(rounds, |turn| matches!(turn.reading.nature, Nature::Time | Nature::Order));
    let is_arbitrary = |turn: &&Turn| {
        let is_release = case.history.changed_elsewhere(turn.write, |other| other.path.ends_with(".image"));
        !turn.writer.is_person() && !is_release
    };
    let longest_gap = if is_noise { HARMFUL_GAP_SECONDS } else { DOUBTFUL_GAP_SECONDS };
    let kills = |pair: &[&Turn]| case.pod_deletions.iter().any(|time| (pair[0].time..pair[1].time).contains(time));
    !track.is_status()
        && !track.is_metadata()
        && rounds.iter().all(is_arbitrary)
        && (is_noise || track.path.contains(".template.") || track.path.contains(".annotations"))
        && (1.0..=longest_gap).contains(&rhythm::mean_gap(&times(rounds)))
        && rhythm::span(&times(turns)) >= case.thresholds.sustained_seconds
        && rounds.windows(2).filter(|pair| kills(pair)).count() >= HARMFUL_ROUNDS - 2
}

fn is_idle_transition(field: &Looping<'_>) -> bool {
    most(&field.turns, |turn| turn.reading.nature == Nature::IdleTransition)
}

fn deed(field: &Looping<'_>) -> String {
    let path = &field.track.path;
    match field.pattern {
        Pattern::NoChange => "stores new versions in which no field differs".into(),
        _ if field.ground == Ground::BackingOff => {
            format!("rewrites {path} on each retry, and backs off without succeeding")
        }
        Pattern::Timestamps if is_idle_transition(field) => {
            format!("moves {path} although the condition does not change")
        }
        Pattern::Timestamps => format!("rewrites {path} with nothing new but a time"),
        Pattern::Reorder => format!("rewrites {path} with the same content in another order"),
        Pattern::Growth => format!("adds to {path} on every pass"),
        Pattern::Counter => format!("raises {path} on every pass"),
        _ => format!("writes a new value to {path} on every pass"),
    }
}

fn advice(case: &Case<'_>, field: &Looping<'_>, culprit: &str) -> String {
    let look = prose::inspect(case.object, "");
    let now = match (field.ground, field.pattern) {
        (Ground::Harmful, _) => {
            format!("Each write replaces pods. Pause {culprit} for this object, or scale it to zero.")
        }
        (Ground::BackingOff, _) => {
            format!(
                "The reconcile fails each time, so the object is not being looked after. Find the error in the log of {culprit}; a restart only resets the delay."
            )
        }
        (Ground::NeedlessButSlow, _) => "Nothing is urgent, but each write wakes every watcher of the object.".into(),
        (_, Pattern::Growth) => format!(
            "The object will grow until etcd refuses it: check its size with {look}, and pause {culprit} for it."
        ),
        _ => format!(
            "Read the object with {look} and the log of {culprit}. If the load hurts, pause the controller for this object or roll back its last upgrade."
        ),
    };
    let fix = match field.pattern {
        Pattern::NoChange => "leave empty maps, empty lists and null times out of what is applied",
        Pattern::Timestamps if is_idle_transition(field) => {
            "set conditions with meta.SetStatusCondition, which moves lastTransitionTime only when the status changes"
        }
        Pattern::Timestamps => "stamp the time only when something else has changed, and leave it out when comparing",
        Pattern::Reorder => "sort the items before comparing and writing; a map's order is random",
        Pattern::Growth => "look for the entry before appending, and cap the length",
        Pattern::Counter => "count passes in a metric, not in the object",
        _ => {
            "keep request ids, random salts and other one-off values out of the object, or keep the stored value while it is valid"
        }
    };
    let also = match field.ground {
        Ground::BackingOff => {
            " Any later write in that reconcile must use the version that this one returns, or be a Patch."
        }
        _ if field.track.is_status() => {
            " Write status with Patch rather than Update, only on a real change, and do not reconcile on status-only events."
        }
        _ => " Write only on a real change.",
    };
    format!("{now} For the author: {fix}.{also}")
}
