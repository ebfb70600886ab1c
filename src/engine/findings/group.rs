//! Joins the same fault on many objects: one kind of symptom, on one resource and field, by the same culprits.

use foldhash::HashMap;

use super::symptoms::{Symptom, SymptomKey};
use crate::{
    engine::detectors::{Assessment, Depth},
    model::{ActivityAction, Controller, Kind, ObjectRef, Resource},
};

/// Groups looked at for each culprit, which keeps the work linear when one has thousands of different faults.
const MAX_CANDIDATES: usize = 32;

pub type Member<'s> = (&'s SymptomKey, &'s Symptom);

/// Never empty. The gravest member comes first, and of those the oldest.
pub type Group<'s> = Vec<Member<'s>>;

/// The gravest groups come first.
pub fn group(mut roots: Vec<Member<'_>>) -> Vec<Group<'_>> {
    roots.sort_by_key(|(_, symptom)| {
        (std::cmp::Reverse((symptom.ruling.severity, symptom.assessment.does_harm)), symptom.since)
    });
    let mut groups: Vec<Group<'_>> = Vec::new();
    let mut by_culprit: HashMap<(Kind, &Resource, &Controller), Vec<usize>> = HashMap::default();
    let mut by_object: HashMap<(Kind, &ObjectRef, bool), usize> = HashMap::default();
    for (key, symptom) in roots {
        let labels: Vec<_> = symptom
            .assessment
            .culprits
            .iter()
            .map(|culprit| (key.kind, &key.object.resource, &culprit.controller))
            .collect();
        let on_object = (key.kind, &key.object, symptom.is_a_fault());
        let mut candidates =
            labels.iter().filter_map(|label| by_culprit.get(label)).flat_map(|known| known.iter().take(MAX_CANDIDATES));
        let known = by_object
            .get(&on_object)
            .or_else(|| candidates.find(|index| is_alike(groups[**index][0].1, symptom)))
            .copied();
        let index = known.unwrap_or_else(|| {
            for label in labels {
                by_culprit.entry(label).or_default().push(groups.len());
            }
            groups.push(Vec::new());
            groups.len() - 1
        });
        // Controllers that all fail on one object have one trouble. On one collection they need not.
        if symptom.assessment.is_about_requests()
            && symptom.assessment.depth != Depth::Backstop
            && !key.object.name.is_empty()
        {
            by_object.insert(on_object, index);
        }
        groups[index].push((key, symptom));
    }
    groups
}

fn is_alike(one_symptom: &Symptom, other_symptom: &Symptom) -> bool {
    let one = &one_symptom.assessment;
    let other = &other_symptom.assessment;
    // Such a name stands for many programs, or for none.
    let is_vague = one.named_culprits().all(|culprit| culprit.controller.contains('@'));
    let needs_a_namespace = is_vague && (one.action == ActivityAction::Lead || one.named_culprits().next().is_none());
    let is_one_pool = one.is_poolable
        && other.is_poolable
        && one_symptom.ruling == other_symptom.ruling
        && one.pattern == other.pattern;
    let shares_a_field = one.fields.iter().any(|field| other.fields.contains(field))
        || (one.fields.is_empty() && other.fields.is_empty());
    one_symptom.is_a_fault() == other_symptom.is_a_fault()
        && (shares_a_field || is_one_pool)
        && (blames_all_of(one, other) || blames_all_of(other, one))
        && (!needs_a_namespace || one.object.namespace == other.object.namespace)
}

fn blames_all_of(one: &Assessment, other: &Assessment) -> bool {
    other.named_culprits().all(|culprit| one.blames(&culprit.controller))
}
