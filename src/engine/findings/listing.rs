//! The report's list of activities: the costliest, and every one behind a finding.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    activities::{Activities, ActivityKey},
    compose,
    store::FindingStore,
    symptoms::{ActiveSymptoms, Symptom, SymptomKey},
};
use crate::{
    engine::detectors::{self, Assessment, Context, Depth, message::Occasion},
    model::{Activity, ActivityAction, ActivityVerdict, Cost, Finding, ObjectRef, Party, Severity, limits::ACTIVITIES},
};

/// An activity stays in the list for at least this long after it was last seen.
const LISTED_SECONDS: f64 = 600.0;

/// Objects with the same activity and the same reason for their verdict.
struct Row<'r> {
    members: Vec<&'r Assessment>,
    /// The first member's, if it is part of a finding.
    symptom: Option<&'r Symptom>,
    finding: Option<&'r String>,
    cost: Cost,
}

pub fn list(
    activities: &Activities,
    symptoms: &ActiveSymptoms,
    store: &FindingStore,
    context: &Context<'_>,
) -> Vec<Activity> {
    let state = context.state;
    let followed = state.follower.as_ref().map(|follower| &follower.object);
    let mut rows: BTreeMap<(ActivityKey, &str, Option<&String>), Row<'_>> = BTreeMap::new();
    for (key, symptom) in &symptoms.entries {
        let finding = symptoms.entries.get(symptoms.root_of(key)).and_then(|root| root.finding.as_ref());
        let row = rows.entry((ActivityKey::of(&symptom.assessment), symptom.ruling.reason, finding));
        let row =
            row.or_insert_with(|| Row { members: Vec::new(), symptom: Some(symptom), finding, cost: Cost::default() });
        row.members.push(&symptom.assessment);
        row.cost += compose::cost(symptom, state);
    }
    for assessment in activities.iter() {
        let is_recent = state.now.seconds_since(assessment.run.last) <= LISTED_SECONDS.max(assessment.linger_seconds());
        if is_recent && assessment.verdict.ruling().is_none() && !is_a_symptom(symptoms, assessment) {
            let row = rows.entry((ActivityKey::of(assessment), assessment.verdict.reason(), None));
            let row =
                row.or_insert_with(|| Row { members: Vec::new(), symptom: None, finding: None, cost: Cost::default() });
            row.members.push(assessment);
            row.cost += assessment.cost;
        }
    }

    // A storm's view of healthy traffic is listed only where no other detector has one.
    let judged: BTreeSet<_> = rows
        .iter()
        .filter(|(_, row)| row.members[0].depth != Depth::Backstop)
        .map(|((key, ..), _)| (key.action, key.controller.clone(), key.resource.clone()))
        .collect();
    let mut rows: Vec<Row<'_>> = rows
        .into_iter()
        .filter(|((key, ..), row)| {
            row.symptom.is_some()
                || row.members[0].depth != Depth::Backstop
                || !judged.contains(&(key.action, key.controller.clone(), key.resource.clone()))
        })
        .map(|(_, row)| row)
        .collect();
    rows.sort_by(|one, other| other.cost.rounded().weight().total_cmp(&one.cost.rounded().weight()));
    let mut listed = Vec::new();
    for (rank, mut row) in rows.into_iter().enumerate() {
        if rank < ACTIVITIES || row.finding.is_some() {
            row.members.sort_by_key(|member| &member.object);
            listed.push(activity(&row, context));
        }
    }
    listed.extend(store.iter().filter(|finding| !finding.active && finding.superseded_by.is_none()).map(resolved));
    if let Some(object) = followed {
        listed
            .retain(|activity| activity.object != *object || activity.finding.is_some() || activity.fields.is_empty());
        listed.extend(each_field(object, symptoms, activities, &listed, context));
    }
    listed.sort_by(|one, other| {
        other.cost.weight().total_cmp(&one.cost.weight()).then_with(|| one.finding.cmp(&other.finding))
    });
    listed
}

/// Whether a symptom already speaks for the same controller's rewrites of the object, or for this very activity.
fn is_a_symptom(symptoms: &ActiveSymptoms, assessment: &Assessment) -> bool {
    symptoms.on(&assessment.object).any(|(key, symptom)| {
        let own = &symptom.assessment;
        *key == SymptomKey::of(assessment) || (own.action == assessment.action && own.blames(&assessment.controller()))
    })
}

fn activity(row: &Row<'_>, context: &Context<'_>) -> Activity {
    let lead = row.symptom.map_or(row.members[0], |symptom| &symptom.assessment);
    let (verdict, reason, explanation) = match row.symptom {
        Some(symptom) => (
            class(symptom.ruling.severity),
            symptom.ruling.reason,
            compose::describe(symptom, context.state).summary + ".",
        ),
        None => (lead.verdict.class(), lead.verdict.reason(), explanation(lead, context)),
    };
    Activity {
        party: party(lead),
        action: lead.action,
        object: compose::common_object(row.members.iter().copied()),
        objects: compose::count_objects(row.members.iter().copied()),
        fields: lead.fields.clone(),
        verdict,
        reason,
        explanation,
        finding: row.finding.cloned(),
        cost: row.cost.rounded(),
    }
}

fn class(severity: Severity) -> ActivityVerdict {
    if severity == Severity::Info { ActivityVerdict::Suspect } else { ActivityVerdict::Fault }
}

fn party(assessment: &Assessment) -> Party {
    assessment.culprits.first().cloned().unwrap_or_else(|| assessment.controller().into())
}

fn explanation(assessment: &Assessment, context: &Context<'_>) -> String {
    assessment.verdict.explanation().unwrap_or_else(|| {
        let occasion =
            Occasion { state: context.state, assessment, reason: assessment.verdict.reason(), run: assessment.run };
        assessment.facts.describe(&occasion).summary + "."
    })
}

/// The activity behind a finding that is over. It costs nothing now.
fn resolved(finding: &Finding) -> Activity {
    Activity {
        party: finding.culprits.first().cloned().unwrap_or_else(|| finding.controller.clone().into()),
        action: finding.chain.first().map_or(ActivityAction::Rewrite, |step| step.action),
        object: finding.object.clone(),
        objects: finding.objects,
        fields: finding.fields.clone(),
        verdict: class(finding.severity),
        reason: finding.reason,
        explanation: finding.summary.clone(),
        finding: Some(finding.id.clone()),
        cost: Cost { pods_deleted: finding.cost.pods_deleted, ..Cost::default() },
    }
}

/// For `explain`: each field of the object that keeps changing and is not `listed` yet. A fight's or a flap's view of
/// a field says more than a hot loop's.
fn each_field(
    object: &ObjectRef,
    symptoms: &ActiveSymptoms,
    activities: &Activities,
    listed: &[Activity],
    context: &Context<'_>,
) -> Vec<Activity> {
    let mut added = Vec::new();
    for own in detectors::examine_each_field(context, object) {
        let Some(field) = own.fields.first() else { continue };
        if listed.iter().any(|activity| activity.object == *object && activity.fields.contains(field)) {
            continue;
        }
        let symptom =
            symptoms.on(object).map(|(_, symptom)| symptom).find(|symptom| symptom.assessment.fields.contains(field));
        let shaped = activities
            .iter()
            .find(|other| other.object == *object && other.depth < Depth::Rewrite && other.fields.contains(field));
        let assessment = shaped.map_or(&own, |shaped| shaped);
        let row = Row {
            members: vec![assessment],
            symptom,
            finding: symptom.and_then(|symptom| symptom.finding.as_ref()),
            cost: own.cost,
        };
        added.push(Activity { fields: own.fields.clone(), ..activity(&row, context) });
    }
    added
}
