//! The faults and suspicions that are current.

use std::{collections::BTreeMap, sync::Arc};

use crate::{
    engine::{
        detectors::{Assessment, Depth, OpenFaults, Ruling},
        state::State,
        util::{TableHealth, cadence::Run},
    },
    model::{ActivityAction, Controller, Kind, Name, ObjectRef, Pattern, Severity, Time},
};

/// Twice the objects that have a history.
const MAX_SYMPTOMS: usize = 40_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymptomKey {
    pub object: ObjectRef,
    pub kind: Kind,
    /// Several controllers can fail on one object or one resource, each by itself.
    controller: Option<Controller>,
}

impl SymptomKey {
    pub fn of(assessment: &Assessment) -> Self {
        let is_its_own = assessment.is_about_requests() || assessment.depth == Depth::Backstop;
        Self {
            object: assessment.object.clone(),
            kind: assessment.kind,
            controller: is_its_own.then(|| assessment.controller()),
        }
    }
}

pub struct Symptom {
    pub assessment: Arc<Assessment>,
    pub ruling: Ruling,
    /// Since it began, which may be before what its latest assessment saw.
    pub run: Run,
    /// When it reached its present severity.
    pub since: Time,
    /// How much longer than usual it waits for its cause to show.
    pub wait_seconds: f64,
    /// The count of its object's deleted pods before it began.
    pub earlier_pods: u64,
    /// Its owners, nearest first, and the other objects whose trouble may be the same.
    pub related: Vec<ObjectRef>,
    /// The names that its object and its owners mention.
    pub mentions: Vec<Name>,
    /// The symptom that causes it.
    pub cause: Option<SymptomKey>,
    /// The id of the finding that it is one of the objects of.
    pub finding: Option<String>,
    pub is_ignored: bool,
    ends: Time,
}

impl Symptom {
    pub fn is_a_fault(&self) -> bool {
        self.ruling.severity > Severity::Info
    }

    pub fn pattern(&self) -> Option<Pattern> {
        self.ruling.pattern.or(self.assessment.pattern)
    }

    /// Reaches back to where it began, and counts only the occurrences that are new.
    fn follow(&mut self, assessment: Arc<Assessment>) {
        let seen = self.assessment.times.last().copied().unwrap_or(self.run.last);
        let new = assessment.times.iter().filter(|time| **time > seen).count() as u32;
        // A backlog counts what is still there.
        let count = if assessment.action == ActivityAction::Create { 0 } else { self.run.count.saturating_add(new) };
        self.run = Run {
            first: self.run.first.min(assessment.run.first),
            last: assessment.run.last,
            count: count.max(assessment.run.count),
        };
        // The gap shrinks when a loop speeds up, and then its end is known sooner.
        self.ends = if assessment.run.last > self.assessment.run.last {
            assessment.ends()
        } else {
            self.ends.max(assessment.ends())
        };
        self.assessment = assessment;
    }
}

#[derive(Default)]
pub struct ActiveSymptoms {
    pub entries: BTreeMap<SymptomKey, Symptom>,
    /// Something has changed that the findings do not show yet.
    pub is_dirty: bool,
    pub health: TableHealth,
    /// No symptom ends before this.
    next_end: Time,
    checked: Time,
}

/// Whether a source is blind is looked at this often, for each symptom.
const CHECK_SECONDS: f64 = 10.0;

impl ActiveSymptoms {
    pub fn on<'s>(&'s self, object: &'s ObjectRef) -> impl Iterator<Item = (&'s SymptomKey, &'s Symptom)> {
        let first = SymptomKey { object: object.clone(), kind: Kind::ALL[0], controller: None };
        self.entries.range(first..).take_while(move |(key, _)| key.object == *object)
    }

    /// Returns whether it has only now become a fault.
    pub fn put(&mut self, assessment: Arc<Assessment>, ruling: Ruling, wait_seconds: f64, state: &State) -> bool {
        let ends = assessment.ends();
        if ends <= state.now {
            return false;
        }
        self.next_end = self.next_end.min(ends);
        let key = SymptomKey::of(&assessment);
        let is_a_fault = ruling.severity > Severity::Info;
        if let Some(symptom) = self.entries.get_mut(&key) {
            // What is left of a fault after its fix must not keep the alert firing.
            if symptom.is_a_fault() && !is_a_fault {
                return false;
            }
            let is_graver = is_a_fault && !symptom.is_a_fault();
            if is_graver {
                symptom.since = state.now;
                symptom.wait_seconds = wait_seconds;
                symptom.cause = None;
            }
            self.is_dirty |= is_graver || !Arc::ptr_eq(&symptom.assessment, &assessment);
            symptom.ruling = ruling;
            symptom.follow(assessment);
            return is_graver;
        }
        if self.entries.len() >= MAX_SYMPTOMS {
            self.health.note_overflow(state.now);
            return false;
        }
        let object = &assessment.object;
        let mut related = state.objects.ancestors_of(object);
        related.extend(assessment.related.iter().filter(|other| !related.contains(other)).cloned().collect::<Vec<_>>());
        let histories = [object].into_iter().chain(&related).filter_map(|object| state.histories.get(object));
        let symptom = Symptom {
            ruling,
            run: assessment.run,
            since: state.now,
            wait_seconds,
            earlier_pods: state
                .dependents
                .0
                .get(object)
                .map_or(0, |dependents| dependents.pods_deleted_before(assessment.run.first)),
            mentions: histories.flat_map(|history| history.mentions.iter().cloned()).collect(),
            related,
            cause: None,
            finding: None,
            is_ignored: false,
            ends,
            assessment,
        };
        self.entries.insert(key, symptom);
        self.is_dirty = true;
        is_a_fault
    }

    /// One whose source is blind gets its whole time again.
    pub fn expire(&mut self, now: Time, is_blind: impl Fn(&Assessment) -> bool) {
        if now < self.next_end && now.seconds_since(self.checked) < CHECK_SECONDS {
            return;
        }
        self.checked = now;
        for symptom in self.entries.values_mut().filter(|symptom| is_blind(&symptom.assessment)) {
            symptom.ends = now.plus_seconds(symptom.assessment.linger_seconds());
        }
        let ended: BTreeMap<SymptomKey, Symptom> =
            self.entries.extract_if(.., |_, symptom| symptom.ends <= now).collect();
        self.is_dirty |= !ended.is_empty();
        // An effect that stopped with its cause ends with it. One that goes on must stand by itself.
        self.entries.retain(|_, symptom| {
            let Some(cause) = symptom.cause.as_ref().and_then(|cause| ended.get(cause)) else { return true };
            symptom.cause = None;
            symptom.run.last.seconds_since(cause.run.last) >= cause.assessment.linger_seconds() / 2.0
        });
        self.next_end =
            self.entries.values().map(|symptom| symptom.ends).min().unwrap_or(now.plus_seconds(CHECK_SECONDS));
    }

    /// The symptom at the top of the chain that `key` is part of.
    pub fn root_of<'s>(&'s self, mut key: &'s SymptomKey) -> &'s SymptomKey {
        while let Some(cause) = self.entries.get(key).and_then(|symptom| symptom.cause.as_ref())
            && self.entries.contains_key(cause)
        {
            key = cause;
        }
        key
    }
}

impl OpenFaults for ActiveSymptoms {
    fn since(&self, kind: Kind, object: &ObjectRef, controller: &Controller) -> Option<Time> {
        let mut symptoms = self.on(object).map(|(_, symptom)| symptom);
        let open = symptoms.find(|symptom| {
            symptom.assessment.kind == kind && symptom.is_a_fault() && symptom.assessment.blames(controller)
        })?;
        Some(open.run.first)
    }
}
