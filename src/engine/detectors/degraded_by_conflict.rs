//! A bad condition whose message is a 409: the controller reports a lost race as an outage.
//!
//! Once is worth a note. There is no healthy twin, but a finished object may keep such a message for good.

use std::sync::Arc;

use crate::{
    engine::{
        fingerprint::{Node, Step, spell},
        identity::{Identity, Writer},
        prose,
        rhythm::{self, Run},
        symptom::Symptom,
        table::{Ring, Table},
    },
    model::{Change, Conflict, FieldEdit, FieldPath, Kind, Name, ObjectRef, Resource, Severity, Time, Write},
};

const MAX_OBJECTS: usize = 5_000;

/// Blips within this time count together.
const WINDOW_SECONDS: f64 = 2.0 * 3600.0;
const WARNING_BLIPS: usize = 3;

/// A retry would have cleared the condition by now.
const WARNING_SECONDS: f64 = 120.0;

/// Keeps a note about a single blip for half an hour.
const NOTE_GAP_SECONDS: f64 = 515.0;

/// In a condition's type, these make True the bad status.
const TROUBLES: [&str; 10] =
    ["Degraded", "Fail", "Error", "Stalled", "Unhealthy", "Unavailable", "Invalid", "Not", "Conflict", "Blocked"];

/// A condition that is bad, and says that a 409 is why.
pub struct Complaint<'t> {
    item: Node<'t>,
    conflict: Conflict,
}

impl<'t> Complaint<'t> {
    pub fn find(root: Node<'t>) -> Option<Self> {
        root.items_at(&["status", "conditions"]).find_map(|item| {
            let conflict = Conflict::find(item.get("message")?.text()?)?;
            let names_trouble = TROUBLES.iter().any(|trouble| item.text_at(&["type"]).contains(trouble));
            (names_trouble == (item.text_at(&["status"]) == "True")).then_some(Self { item, conflict })
        })
    }

    pub fn steps(&self) -> [Step<'t>; 4] {
        let key = self.item.get("type").map(Node::code).unwrap_or_default();
        [
            Step::Field("status"),
            Step::Field("conditions"),
            Step::Keyed { by: "type", key, item: self.item },
            Step::Field("message"),
        ]
    }
}

struct Blips {
    began: Ring<Time, 16>,
    /// When each began and ended, with its writer.
    turns: Ring<(Time, bool, Arc<Writer>), 10>,
    is_bad: bool,
    condition: Name,
    field: FieldPath,
    bad_status: &'static str,
    refused: Option<(Resource, Name)>,
}

pub struct Degradations(Table<ObjectRef, Blips>);

impl Default for Degradations {
    fn default() -> Self {
        Self(Table::new(MAX_OBJECTS, WINDOW_SECONDS))
    }
}

impl Degradations {
    pub fn note(&mut self, object: &ObjectRef, time: Time, complaint: Option<Complaint<'_>>, writer: &Arc<Writer>) {
        let Some(complaint) = complaint else {
            if let Some(blips) = self.0.get_mut(object).filter(|blips| blips.is_bad) {
                blips.is_bad = false;
                blips.turns.push((time, false, writer.clone()));
            }
            return;
        };
        let [status, conditions, item, _] = complaint.steps();
        let make = || Blips {
            began: Ring::default(),
            turns: Ring::default(),
            is_bad: false,
            condition: complaint.item.text_at(&["type"]).into(),
            field: spell(&[status, conditions, item, Step::Field("status")]),
            bad_status: complaint.item.get("status").and_then(|status| status.code().constant()).unwrap_or("Unknown"),
            refused: complaint.conflict.target.clone(),
        };
        let Some(blips) = self.0.touch(object, time, make).filter(|blips| !blips.is_bad) else { return };
        blips.is_bad = true;
        blips.began.retain(|began| time.seconds_since(*began) <= WINDOW_SECONDS);
        blips.began.push(time);
        blips.turns.push((time, true, writer.clone()));
    }

    pub fn forget(&mut self, object: &ObjectRef) {
        self.0.remove(object);
    }

    /// Those that are bad now, or have changed since `since`.
    pub fn symptoms(
        &mut self,
        since: Time,
        now: Time,
        identity: &Identity,
        find: impl Fn(&Resource, &Name) -> Option<ObjectRef>,
    ) -> Vec<Symptom> {
        let is_current = |blips: &Blips| blips.is_bad || blips.turns.last().is_some_and(|(time, ..)| *time >= since);
        let current = self.0.iter().filter(|(_, blips)| is_current(blips));
        let symptoms: Vec<_> =
            current.filter_map(|(object, blips)| blips.symptom(object, now, identity, &find)).collect();
        symptoms.iter().for_each(|symptom| self.0.keep(&symptom.object, now));
        symptoms
    }

    pub fn expire(&mut self, now: Time) {
        self.0.expire(now);
    }

    pub fn evicted(&self) -> u64 {
        self.0.evicted
    }
}

impl Blips {
    fn symptom(
        &self,
        object: &ObjectRef,
        now: Time,
        identity: &Identity,
        find: impl Fn(&Resource, &Name) -> Option<ObjectRef>,
    ) -> Option<Symptom> {
        let (first, latest) = (*self.began.first()?, *self.began.last()?);
        let last = if self.is_bad { now } else { self.turns.last()?.0 };
        let (blips, lasted) = (rhythm::moments(&self.began), last.seconds_since(latest));
        // A few races while an object is set up are one affair.
        let recurs = self.began.len() >= WARNING_BLIPS && latest.seconds_since(first) >= 10.0;
        let is_fault = recurs || lasted >= WARNING_SECONDS;
        let (_, _, writer) = self
            .turns
            .iter()
            .filter(|(_, is_bad, _)| *is_bad)
            .max_by_key(|(time, _, writer)| (!writer.is_unknown(), *time))?;
        let culprit = identity.current(writer, object);
        let name = prose::party(&culprit);

        // The message is a value, so the object that it names is shown only if we know it anyway.
        let refused = self.refused.as_ref().and_then(|(resource, name)| find(resource, name));
        let cause =
            refused.as_ref().map_or_else(String::new, |refused| format!(" on {}/{}", refused.resource, refused.name));
        let once =
            if self.began.len() == 1 { format!(": once, for {}", prose::duration(lasted)) } else { String::new() };
        let good_status = if self.bad_status == "True" { "False" } else { "True" };
        let write = |(time, is_bad, writer): &(Time, bool, Arc<Writer>)| {
            let (from, to) = if *is_bad { (good_status, self.bad_status) } else { (self.bad_status, good_status) };
            Write {
                time: *time,
                writer: identity.current(writer, object),
                object: object.clone(),
                change: Some(Change::Content),
                note: Some(if *is_bad { "the message is a 409" } else { "the 409 is gone" }.into()),
                fields: vec![FieldEdit { field: self.field.clone(), from: Some(from.into()), to: Some(to.into()) }],
            }
        };
        Some(Symptom {
            severity: if is_fault { Severity::Warning } else { Severity::Info },
            fields: vec![self.field.clone()],
            // Races come at random, so the longest gap says little more than the mean.
            gap: if is_fault { rhythm::gaps(&blips).fold(0.0, f64::max) } else { NOTE_GAP_SECONDS },
            deed: format!("{name} reports {}={} because of a 409{cause}{once}", self.condition, self.bad_status),
            unit: if once.is_empty() { "time" } else { "" },
            remark: format!(", the last time for {}", prose::duration(lasted)),
            advice: format!(
                "A lost race is no outage: if {} clears by itself, make alerts on it wait a few minutes. Check with {}. \
                 For the author: on a conflict, read again and retry (retry.RetryOnConflict), or use Patch rather than Update, \
                 and set the condition only when retries keep failing.",
                self.condition,
                prose::kubectl("describe", object, "")
            ),
            evidence: self.turns.iter().map(write).collect(),
            related: refused.into_iter().collect(),
            ..Symptom::new(Kind::DegradedByConflict, object, vec![culprit], Run { last, ..Run::of(&self.began) })
        })
    }
}
