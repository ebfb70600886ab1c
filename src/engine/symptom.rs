//! What one detector sees on one object. Symptoms are folded and grouped into findings.

use super::{
    fingerprint::Code,
    prose,
    rhythm::{self, Run},
};
use crate::model::{FieldPath, Kind, ObjectRef, Party, Pattern, Severity, Source, Time, Write};

/// A back-off doubles its gap, and a timer may miss a beat.
const LINGER_GAPS: f64 = 3.5;

/// Longer than it takes to notice that a connection has gone silent.
const MIN_LINGER_SECONDS: f64 = 60.0;
const MAX_LINGER_SECONDS: f64 = 2.0 * 3600.0;

/// The API server holds a batch of audit entries for up to this long.
pub const AUDIT_BATCH_SECONDS: f64 = 30.0;

#[derive(Clone, Debug)]
pub struct Symptom {
    pub kind: Kind,
    pub pattern: Option<Pattern>,
    pub severity: Severity,
    /// For a family of objects, the name is their common stem.
    pub object: ObjectRef,
    /// The latest members of a family.
    pub family: Option<Vec<ObjectRef>>,
    pub fields: Vec<FieldPath>,
    pub culprits: Vec<Party>,
    pub victims: Vec<Party>,
    pub run: Run,
    /// How long the next occurrence may plausibly take.
    pub gap: f64,
    pub writes_per_second: f64,
    /// While this is blind, the symptom does not end.
    pub source: Source,
    /// The summary reads "{deed}: 12 {unit}s in 30 s{remark}", or with no unit, "{deed}".
    pub deed: String,
    pub unit: &'static str,
    pub remark: String,
    pub advice: String,
    /// Empty if the object's history has it.
    pub evidence: Vec<Write>,
    /// Its owners, and other objects whose trouble may be the same.
    pub related: Vec<ObjectRef>,
    /// The latest values written, by which a copy in another object is known.
    pub values: Vec<(Code, Time)>,
    /// Too little to go on, unless many objects show it.
    pub tentative: bool,
    /// Most of the culprit's writes to the object are refused.
    pub mostly_refused: bool,
    /// How long the audit log may take to show the same fault, and more of it.
    pub audit_lag: f64,
}

impl Symptom {
    pub fn new(kind: Kind, object: &ObjectRef, culprits: Vec<Party>, run: Run) -> Self {
        Self {
            kind,
            pattern: None,
            severity: Severity::Warning,
            object: object.clone(),
            family: None,
            fields: Vec::new(),
            culprits,
            victims: Vec::new(),
            gap: rhythm::recent_gap(&run.times),
            run,
            writes_per_second: 0.0,
            source: Source::Watch,
            deed: String::new(),
            unit: "",
            remark: String::new(),
            advice: String::new(),
            evidence: Vec::new(),
            related: Vec::new(),
            values: Vec::new(),
            tentative: false,
            mostly_refused: false,
            audit_lag: 0.0,
        }
    }

    /// One sentence, without its full stop.
    pub fn summary(&self) -> String {
        let Self { deed, unit, remark, run, .. } = self;
        match *unit {
            "" => deed.clone(),
            unit => format!(
                "{deed}: {} in {}{remark}",
                prose::count(run.count as usize, unit),
                prose::duration(run.seconds())
            ),
        }
    }

    pub fn objects(&self) -> usize {
        if self.family.is_some() { self.run.count as usize } else { 1 }
    }

    /// How long it stays after its last occurrence.
    pub fn linger_seconds(&self) -> f64 {
        let delay = if self.source == Source::Audit { AUDIT_BATCH_SECONDS } else { 0.0 };
        (LINGER_GAPS * self.gap).clamp(MIN_LINGER_SECONDS, MAX_LINGER_SECONDS) + delay
    }

    /// It is about requests, not about what was stored.
    pub fn is_about_attempts(&self) -> bool {
        matches!(self.kind, Kind::ConflictLoop | Kind::ErrorLoop | Kind::NoopWrites)
    }

    pub fn is_about_a_lock(&self) -> bool {
        matches!(self.kind, Kind::StuckLock | Kind::LeaderFlap)
    }

    /// It changes what the object asks for, so that whatever the object owns must follow.
    pub fn drives_children(&self) -> bool {
        let is_spec = |field: &FieldPath| !field.starts_with(".status") && !field.starts_with(".metadata");
        self.kind == Kind::RecreateLoop || (!self.is_about_attempts() && self.fields.iter().any(is_spec))
    }

    pub fn blames(&self, party: &Party) -> bool {
        self.culprits.iter().any(|culprit| culprit.controller == party.controller)
    }

    pub fn named_culprits(&self) -> impl Iterator<Item = &Party> {
        self.culprits.iter().filter(|culprit| !culprit.controller.is_unknown())
    }

    pub fn shares_a_culprit(&self, other: &Self) -> bool {
        self.named_culprits().any(|culprit| other.blames(culprit))
    }
}

/// Adds a party once. One with a reconciler takes the place of the same controller without.
pub fn add_party(parties: &mut Vec<Party>, party: &Party) {
    let is_same = |known: &&mut Party| {
        known.controller == party.controller
            && (known.reconciler.is_none() || party.reconciler.is_none() || known.reconciler == party.reconciler)
    };
    match parties.iter_mut().find(is_same) {
        Some(known) if known.reconciler.is_none() => known.reconciler.clone_from(&party.reconciler),
        Some(_) => {}
        None => parties.push(party.clone()),
    }
}
