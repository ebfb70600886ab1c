//! Puts each symptom under the one that causes it. A fold holds for as long as both last.

use std::hash::Hash;

use foldhash::HashMap;

use super::board::{Board, Key};
use crate::{
    engine::{fingerprint::Code, symptom::Symptom},
    model::{Kind, Pattern, Severity, Source},
};

/// Symptoms looked at for each value or culprit, which keeps the work linear when thousands share one.
const MAX_CANDIDATES: usize = 4;

/// A copy follows its original within this.
const MIRROR_SECONDS: f64 = 2.0;

/// A writer that loses every race to one this fast is its victim.
const OVERBEARING_PER_SECOND: f64 = 0.5;

/// An effect and its cause, as positions in the list of symptoms.
type Link = (usize, usize);

pub fn fold(board: &mut Board) {
    let (keys, all): (Vec<&Key>, Vec<&Symptom>) =
        board.entries.iter().map(|(key, entry)| (key, &entry.symptom)).unzip();
    let is_free: Vec<bool> = board.entries.values().map(|entry| entry.root.is_none()).collect();
    let can_carry = |(effect, cause): &Link| {
        let is_as_grave = all[*cause].severity > Severity::Info || all[*effect].severity == Severity::Info;
        is_free[*effect] && !all[*cause].tentative && is_as_grave
    };
    let links = by_object(&all).into_iter().chain(by_likeness(&all)).filter(can_carry);
    let links: Vec<(Key, Key)> = links.map(|(effect, cause)| (keys[effect].clone(), keys[cause].clone())).collect();
    for (effect, cause) in links {
        // A chain of folds must have an end.
        if board.root_of(&cause) != &effect
            && let Some(entry) = board.entries.get_mut(&effect)
        {
            entry.root.get_or_insert(cause);
        }
    }
}

/// Links on one object, then between an object and its owners.
fn by_object(all: &[&Symptom]) -> Vec<Link> {
    let index = index_by(all, |symptom| [&symptom.object], usize::MAX);
    let on = |object| index.get(object).into_iter().flatten().copied();
    let mut links = Vec::new();
    for (effect, symptom) in all.iter().enumerate() {
        let causes = on(&symptom.object).filter(|cause| explains_on_one_object(all[*cause], symptom));
        links.extend(causes.take(MAX_CANDIDATES).map(|cause| (effect, cause)));
    }
    for (child, symptom) in all.iter().enumerate() {
        let parents = symptom.related.iter().rev().flat_map(on).filter(|parent| is_one_affair(all[*parent], symptom));
        links.extend(
            parents.map(|parent| if only_echoes(all[parent], symptom) { (parent, child) } else { (child, parent) }),
        );
    }
    links
}

/// Links between objects that have nothing in common but values or a culprit.
fn by_likeness(all: &[&Symptom]) -> Vec<Link> {
    let by_value = index_by(all, |symptom| symptom.values.iter().map(|(code, _)| *code), MAX_CANDIDATES);
    let by_culprit = index_by(all, |symptom| symptom.named_culprits().map(|party| &party.controller), MAX_CANDIDATES);
    let mut links = Vec::new();
    for (effect, symptom) in all.iter().enumerate() {
        let originals = symptom.values.iter().step_by(5).filter_map(|(code, _)| by_value.get(code)).flatten();
        let akin = symptom.named_culprits().filter_map(|culprit| by_culprit.get(&culprit.controller)).flatten();
        let causes = originals.filter(|cause| mirrors(symptom, all[**cause]));
        let causes = causes.chain(akin.filter(|cause| is_the_same_try(symptom, all[**cause])));
        links.extend(causes.map(|cause| (effect, *cause)));
    }
    links
}

/// The positions of the first `most` symptoms that have each key.
fn index_by<'s, K: Hash + Eq, Keys: IntoIterator<Item = K>>(
    all: &[&'s Symptom],
    keys: impl Fn(&'s Symptom) -> Keys,
    most: usize,
) -> HashMap<K, Vec<usize>> {
    let mut index: HashMap<K, Vec<usize>> = HashMap::default();
    for (position, symptom) in all.iter().enumerate() {
        for key in keys(symptom) {
            let positions = index.entry(key).or_default();
            if positions.len() < most && positions.last() != Some(&position) {
                positions.push(position);
            }
        }
    }
    index
}

/// The lower, the nearer to a cause.
fn rank(symptom: &Symptom) -> u8 {
    match (symptom.kind, symptom.pattern) {
        (Kind::StuckLock, _) => 0,
        (Kind::LeaderFlap, _) => 1,
        (Kind::RecreateLoop, _) => 2,
        (Kind::FieldFight, Some(Pattern::Rivals)) => 3,
        (Kind::DegradedByConflict, _) => 4,
        (Kind::ConflictLoop, _) if symptom.mostly_refused => 5,
        (Kind::ConditionFlap, _) => 6,
        (Kind::FieldFight, _) => 7,
        (Kind::HotLoop, _) => 8,
        (Kind::ConflictLoop, _) => 9,
        (Kind::ErrorLoop, _) => 10,
        _ => 11,
    }
}

fn explains_on_one_object(cause: &Symptom, effect: &Symptom) -> bool {
    if cause.mostly_refused && !effect.is_about_attempts() {
        return takes_over(cause, effect);
    }
    let lost_to_it =
        effect.kind == Kind::ConflictLoop && effect.pattern != Some(Pattern::Apply) && !cause.is_about_attempts();
    if effect.mostly_refused && !cause.is_about_attempts() {
        let is_overborne = lost_to_it && cause.writes_per_second >= OVERBEARING_PER_SECOND;
        return !takes_over(effect, cause) && (is_overborne || effect.shares_a_culprit(cause));
    }
    rank(cause) < rank(effect)
        && (cause.is_about_a_lock()
            || cause.kind == Kind::RecreateLoop
            || cause.shares_a_culprit(effect)
            || cause.fields.iter().any(|field| effect.fields.contains(field))
            || lost_to_it
            || (cause.drives_children() && is_in_step(cause, effect)))
}

/// When most of a controller's writes are refused, the few that land are the lesser matter. Not so if its own loops
/// fight over a field, which is why they race.
fn takes_over(conflicts: &Symptom, stored: &Symptom) -> bool {
    let is_the_fights_doing = stored.kind == Kind::FieldFight && conflicts.pattern == Some(Pattern::Contention);
    conflicts.shares_a_culprit(stored) && rank(conflicts) < rank(stored) && !is_the_fights_doing
}

/// They began together and keep about the same pace.
fn is_in_step(one: &Symptom, other: &Symptom) -> bool {
    let (quick, slow) = (one.gap.min(other.gap).max(1.0), one.gap.max(other.gap).max(1.0));
    slow <= 4.0 * quick && one.run.first.seconds_since(other.run.first).abs() <= (2.0 * slow).max(10.0)
}

/// Whatever an owner's changing spec does to a child is the owner's doing. Otherwise they need more in common.
fn is_one_affair(parent: &Symptom, child: &Symptom) -> bool {
    match () {
        () if child.kind == Kind::StuckLock => parent.kind == Kind::RecreateLoop,
        () if parent.drives_children() && parent.kind != Kind::DegradedByConflict => {
            let is_its_own_fight = child.pattern == Some(Pattern::Rivals) && !child.shares_a_culprit(parent);
            !is_its_own_fight || is_in_step(parent, child)
        }
        () => {
            parent.shares_a_culprit(child)
                || (is_in_step(parent, child) && (parent.is_about_attempts() || !child.is_about_attempts()))
        }
    }
}

/// An owner's status and its failed reconciles follow what happens to its child.
fn only_echoes(parent: &Symptom, child: &Symptom) -> bool {
    let child_is_root = child.pattern == Some(Pattern::Rivals)
        || matches!(child.kind, Kind::RecreateLoop | Kind::DegradedByConflict)
        || child.drives_children();
    match parent.is_about_attempts() {
        true => rank(child) <= rank(parent),
        false => child_is_root && !parent.drives_children() && parent.pattern != Some(Pattern::Rivals),
    }
}

/// Another controller copies each value just after it is written.
fn mirrors(copy: &Symptom, original: &Symptom) -> bool {
    let follows = |(code, time): &&(Code, _)| {
        original
            .values
            .iter()
            .any(|(other, earlier)| other == code && earlier < time && time.seconds_since(*earlier) <= MIRROR_SECONDS)
    };
    copy.pattern != Some(Pattern::Rivals)
        && copy.object != original.object
        && rank(original) <= rank(copy)
        && !copy.shares_a_culprit(original)
        && copy.values.iter().filter(follows).count() >= 3
}

/// One reconcile can fail in a log under its object's name and in the audit log under its child's.
fn is_the_same_try(effect: &Symptom, cause: &Symptom) -> bool {
    let tells_less = |symptom: &Symptom| {
        (
            rank(symptom),
            symptom.object.name.is_empty(),
            symptom.object.resource.is_empty(),
            symptom.source != Source::Audit,
        )
    };
    let is_slow_together =
        effect.gap >= 10.0 && effect.run.last.seconds_since(cause.run.last).abs() <= 1.0 && is_in_step(effect, cause);
    let is_vague = effect.object.name.is_empty() || effect.object.resource.is_empty();
    effect.is_about_attempts()
        && effect.object.resource != cause.object.resource
        && tells_less(cause) < tells_less(effect)
        && (is_slow_together
            || (effect.object.namespace == cause.object.namespace
                && (is_vague || effect.source != cause.source)
                && is_in_step(effect, cause)))
}
