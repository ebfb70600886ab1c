//! Writes up a group of symptoms as a finding.

use ring::digest::{SHA256, digest};

use super::group::Member;
use crate::{
    engine::{
        identity::is_control_plane,
        prose,
        symptom::{Symptom, add_party},
    },
    model::{Controller, Finding, Kind, Name, ObjectRef, Party, Severity, Thresholds, Time, Write},
};

const MAX_EXAMPLES: usize = 5;
const MAX_FIELDS: usize = 8;
const MAX_PARTIES: usize = 12;

/// Members whose victims and deleted pods are looked up.
const MAX_DETAILED: usize = 50;

/// One or two may be a coincidence.
const HARMFUL_PODS: u64 = 3;

/// One blip each, on this many objects and occasions, is a habit. Those within a few seconds have one cause.
const HABITUAL_BLIPS: usize = 5;
const OCCASION_SECONDS: f64 = 10.0;

/// What the engine's other tables add to a symptom.
#[derive(Default)]
pub struct Details {
    pub evidence: Vec<Write>,
    pub refusals: Vec<Write>,
    pub victims: Vec<Party>,
    /// The culprits' loops, where their logs name them.
    pub reconcilers: Vec<Party>,
    pub pods_deleted: u64,
    pub conflicts: u64,
    pub failures: u64,
}

/// The object, with its name and namespace left empty where the members' differ.
pub fn common_object(group: &[Member<'_>]) -> ObjectRef {
    let first = &group[0].1.symptom.object;
    let shared = |part: fn(&ObjectRef) -> &Name| {
        group.iter().all(|(key, _)| part(&key.object) == part(first)).then(|| part(first).clone())
    };
    let is_a_family = group.iter().any(|(_, entry)| entry.symptom.family.is_some());
    ObjectRef {
        resource: first.resource.clone(),
        namespace: shared(|object| &object.namespace).unwrap_or_default(),
        name: shared(|object| &object.name).filter(|_| !is_a_family).unwrap_or_default(),
    }
}

pub fn count_objects(group: &[Member<'_>]) -> usize {
    let mut sizes: Vec<_> = group.iter().map(|(key, entry)| (&key.object, entry.symptom.objects())).collect();
    sizes.sort_unstable();
    sizes.dedup_by_key(|(object, _)| *object);
    sizes.iter().map(|(_, size)| size).sum()
}

/// The same on every replica and after a restart. `retry` tells apart faults that differ in nothing but their culprits.
pub fn id(object: &ObjectRef, group: &[Member<'_>], retry: usize) -> String {
    let symptoms = || group.iter().map(|(_, entry)| &entry.symptom);
    let lead = &group[0].1.symptom;
    let mut culprits: Vec<&str> = lead.culprits.iter().map(|culprit| &*culprit.controller).collect();
    culprits.sort_unstable();
    let mut parts = vec![lead.kind.as_str(), &object.resource, &object.namespace, &object.name];
    if count_objects(group) > 1 {
        let field = symptoms().filter_map(|symptom| symptom.fields.first()).min().map(|field| &**field);
        let owner =
            lead.related.first().filter(|owner| symptoms().all(|symptom| symptom.related.first() == Some(owner)));
        parts.extend(field.or(owner.map(|owner| &*owner.name)).or(culprits.first().copied()));
    }
    let retry = retry.to_string();
    if retry != "0" {
        parts.extend(culprits.into_iter().chain([retry.as_str()]));
    }
    digest(&SHA256, parts.join("\n").as_bytes()).as_ref()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// `effects` are the symptoms folded into the group. The id and the object are left for the ledger to settle.
pub fn compose(
    group: &[Member<'_>],
    effects: &[&Symptom],
    details: &impl Fn(&Symptom, bool) -> Details,
    thresholds: &Thresholds,
    now: Time,
) -> Finding {
    let symptoms = || group.iter().map(|(_, entry)| &entry.symptom);
    let lead = &group[0].1.symptom;
    let own = details(lead, true);
    let (mut culprits, mut victims, mut fields, mut pods) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for (_, entry) in group.iter().take(MAX_DETAILED) {
        let more = details(&entry.symptom, false);
        pods += more.pods_deleted.saturating_sub(entry.earlier_pods);
        entry.symptom.culprits.iter().for_each(|party| add_party(&mut culprits, party));
        entry.symptom.victims.iter().chain(&more.victims).for_each(|party| add_party(&mut victims, party));
        for field in &entry.symptom.fields {
            if !fields.contains(field) {
                fields.push(field.clone());
            }
        }
    }
    let is_a_culprits = |party: &&Party| lead.blames(party) && !is_control_plane(&party.controller);
    let reacting =
        || effects.iter().take(MAX_DETAILED).flat_map(|effect| effect.named_culprits().chain(&effect.victims));
    own.reconcilers.iter().chain(reacting().filter(is_a_culprits)).for_each(|party| add_party(&mut culprits, party));
    reacting().for_each(|party| add_party(&mut victims, party));
    victims.retain(|victim| !culprits.iter().any(|culprit| is_same_loop(culprit, victim)));
    if culprits.iter().filter(|culprit| !culprit.controller.is_unknown()).count()
        >= if lead.kind == Kind::FieldFight { 2 } else { 1 }
    {
        culprits.retain(|culprit| !culprit.controller.is_unknown());
    }
    victims.sort();
    culprits.truncate(MAX_PARTIES);
    victims.truncate(MAX_PARTIES);
    fields.truncate(MAX_FIELDS);

    let rate: f64 = symptoms().map(|symptom| symptom.writes_per_second).sum();
    let does_harm = pods >= HARMFUL_PODS
        || rate >= thresholds.critical_writes_per_second
        || effects.iter().any(|effect| effect.severity == Severity::Critical && &*effect.object.resource == "pods");
    let objects = count_objects(group);
    let counted = [(pods, "pod", " deleted"), (own.conflicts, "conflict", ""), (own.failures, "failure", "")];
    let counted = counted
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, noun, verb)| format!(", {}{verb}", prose::count(count as usize, noun)));
    let others = objects.saturating_sub(lead.objects());
    let others =
        if others > 0 { format!("; the same on {}", prose::count(others, "more object")) } else { String::new() };
    let mut evidence = if lead.evidence.is_empty() { own.evidence } else { lead.evidence.clone() };
    let oldest = evidence.first().map(|write| write.time).unwrap_or_default();
    evidence.extend(own.refusals.into_iter().filter(|write| write.time >= oldest));
    evidence.sort_by_key(|write| write.time);
    let examples =
        symptoms().flat_map(|symptom| symptom.family.as_deref().unwrap_or(std::slice::from_ref(&symptom.object)));
    Finding {
        id: String::new(),
        kind: lead.kind,
        pattern: lead.pattern,
        severity: match lead.severity {
            Severity::Info if lead.kind == Kind::DegradedByConflict && occasions(group) >= HABITUAL_BLIPS => {
                Severity::Warning
            }
            Severity::Warning if does_harm => Severity::Critical,
            severity => severity,
        },
        active: true,
        object: common_object(group),
        objects,
        examples: examples.take(if objects > 1 { MAX_EXAMPLES } else { 0 }).cloned().collect(),
        fields,
        controller: leading(&culprits),
        culprits,
        victims,
        first_seen: symptoms().map(|symptom| symptom.run.first).min().unwrap_or(now).min(now),
        detected_at: now,
        last_seen: symptoms().map(|symptom| symptom.run.last).max().unwrap_or(now),
        summary: format!("{}{}{others}.", prose::capitalized(lead.summary()), counted.collect::<String>()),
        advice: advice(lead),
        evidence,
        superseded_by: None,
        reason: "",
        cost: Default::default(),
        chain: Vec::new(),
        members: Vec::new(),
        namespaces: Vec::new(),
        commands: Vec::new(),
        advice_parts: Default::default(),
    }
}

fn occasions(group: &[Member<'_>]) -> usize {
    let mut times: Vec<Time> = group.iter().map(|(_, entry)| entry.symptom.run.first).collect();
    times.sort_unstable();
    times.dedup_by(|later, kept| later.seconds_since(*kept) < OCCASION_SECONDS);
    times.len()
}

fn advice(symptom: &Symptom) -> String {
    let Some((default, group)) = symptom.culprits.iter().find_map(|culprit| culprit.controller.split_once('@')) else {
        return symptom.advice.clone();
    };
    let note = format!(
        " Many programs write as \"{default}\": look for the one that works on {group} resources, or let the audit log name it."
    );
    symptom.advice.replacen(" For the author: ", &format!("{note} For the author: "), 1)
}

/// Without the audit log, Kubernetes' own loops cannot be told apart.
fn is_same_loop(culprit: &Party, victim: &Party) -> bool {
    culprit.controller == victim.controller
        && (victim.reconciler.is_none()
            || !is_control_plane(&victim.controller)
            || culprit.reconciler == victim.reconciler)
}

/// Replicas must agree on it, so it goes by name. Kubernetes' own programs come last: they are seldom the one to change.
fn leading(culprits: &[Party]) -> Controller {
    let names = culprits.iter().map(|culprit| &culprit.controller);
    let order = |name: &&Controller| (name.is_unknown(), is_control_plane(name), (*name).clone());
    names.min_by_key(order).cloned().unwrap_or_else(Controller::unknown)
}
