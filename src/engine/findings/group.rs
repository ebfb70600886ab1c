//! Joins the same fault on many objects: one kind of symptom, on one resource and field, by the same culprits.

use foldhash::HashMap;

use super::board::{Entry, Key};
use crate::{
    engine::symptom::Symptom,
    model::{Kind, Resource, Severity},
};

/// Groups looked at for each culprit, which keeps the work linear when one has thousands of different faults.
const MAX_CANDIDATES: usize = 32;

/// What is too little to go on for one object is certain once this many show it, over this long.
const CROWD: usize = 10;
const CROWD_SECONDS: f64 = 60.0;

pub type Member<'b> = (&'b Key, &'b Entry);

/// Never empty. The gravest member comes first, and of those the oldest.
pub type Group<'b> = Vec<Member<'b>>;

/// The gravest groups come first.
pub fn group(mut roots: Vec<Member<'_>>) -> Vec<Group<'_>> {
    roots.sort_by_key(|(_, entry)| (entry.symptom.tentative, std::cmp::Reverse(entry.symptom.severity), entry.since));
    let mut groups: Vec<Group<'_>> = Vec::new();
    let mut by_culprit: HashMap<(Kind, &Resource, &str), Vec<usize>> = HashMap::default();
    let mut by_object = HashMap::default();
    for member @ (key, Entry { symptom, .. }) in roots {
        let labels = || symptom.culprits.iter().map(|culprit| (key.kind, &key.object.resource, &*culprit.controller));
        let mut candidates =
            labels().filter_map(|label| by_culprit.get(&label)).flat_map(|known| known.iter().take(MAX_CANDIDATES));
        let alike = || candidates.find(|index| is_alike(&groups[**index][0].1.symptom, symptom));
        let index = by_object.get(&(key.kind, &key.object)).or_else(alike).copied().unwrap_or_else(|| {
            labels().for_each(|label| by_culprit.entry(label).or_default().push(groups.len()));
            groups.push(Vec::new());
            groups.len() - 1
        });
        if symptom.is_about_attempts() {
            by_object.insert((key.kind, &key.object), index);
        }
        groups[index].push(member);
    }
    groups.retain_mut(|group| {
        if !is_a_crowd(group) {
            group.retain(|(_, entry)| !entry.symptom.tentative || entry.finding.is_some());
        }
        !group.is_empty()
    });
    groups
}

fn is_alike(one: &Symptom, other: &Symptom) -> bool {
    let is_among = |a: &Symptom, b: &Symptom| a.named_culprits().all(|culprit| b.blames(culprit));
    // Such a name stands for many programs, or for none.
    let is_vague = |symptom: &Symptom| symptom.named_culprits().all(|culprit| culprit.controller.contains('@'));
    let needs_a_namespace = is_vague(one) && (one.is_about_a_lock() || one.named_culprits().next().is_none());
    (one.severity == Severity::Info) == (other.severity == Severity::Info)
        && (one.fields.iter().any(|field| other.fields.contains(field))
            || (one.fields.is_empty() && other.fields.is_empty()))
        && (is_among(one, other) || is_among(other, one))
        && (!needs_a_namespace || one.object.namespace == other.object.namespace)
}

fn is_a_crowd(group: &[Member<'_>]) -> bool {
    let has_lasted =
        |(_, entry): &&Member<'_>| entry.symptom.run.last.seconds_since(entry.symptom.run.first) >= CROWD_SECONDS;
    group.len() >= CROWD && (!group[0].1.symptom.tentative || group.iter().filter(has_lasted).count() >= CROWD)
}
