//! The symptoms that are current.

use std::collections::BTreeMap;

use crate::{
    engine::symptom::Symptom,
    model::{Controller, Kind, ObjectRef, Severity, Time},
};

/// Twice the objects that have a history.
const MAX_SYMPTOMS: usize = 40_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub object: ObjectRef,
    pub kind: Kind,
    /// Several controllers can fail on one object, each by itself.
    attempter: Option<Controller>,
}

impl Key {
    pub fn new(kind: Kind, object: &ObjectRef, attempter: Option<&Controller>) -> Self {
        Self { object: object.clone(), kind, attempter: attempter.cloned() }
    }

    fn of(symptom: &Symptom) -> Self {
        let attempter = symptom.culprits.first().filter(|_| symptom.is_about_attempts());
        Self::new(symptom.kind, &symptom.object, attempter.map(|culprit| &culprit.controller))
    }
}

pub struct Entry {
    pub symptom: Symptom,
    /// When it reached its present severity.
    pub since: Time,
    /// The count of its object's deleted pods before it began.
    pub earlier_pods: u64,
    /// The symptom that causes it.
    pub root: Option<Key>,
    /// The id of the finding that it is part of.
    pub finding: Option<String>,
    pub is_ignored: bool,
    ends: Time,
}

#[derive(Default)]
pub struct Board {
    pub(super) entries: BTreeMap<Key, Entry>,
    /// Something has changed that the ledger has not seen.
    pub(super) is_dirty: bool,
    pub evicted: u64,
}

impl Board {
    pub fn symptom(&self, key: &Key) -> Option<&Symptom> {
        self.entries.get(key).map(|entry| &entry.symptom)
    }

    /// The ids of the findings that `object` is a member of.
    pub fn findings_on<'b>(&'b self, object: &'b ObjectRef) -> impl Iterator<Item = &'b String> {
        self.entries
            .iter()
            .filter(move |(key, _)| key.object == *object)
            .filter_map(|(_, entry)| entry.finding.as_ref())
    }

    pub fn put(&mut self, mut symptom: Symptom, earlier_pods: u64, now: Time) {
        let (key, ends) = (Key::of(&symptom), symptom.run.last.plus_seconds(symptom.linger_seconds()));
        let strength = |symptom: &Symptom| (!symptom.tentative, symptom.severity > Severity::Info);
        let is_full = self.entries.len() >= MAX_SYMPTOMS;
        match self.entries.get_mut(&key) {
            _ if ends <= now => return,
            // What is left of a fault after its fix must not keep the alert firing.
            Some(entry) if strength(&symptom) < strength(&entry.symptom) => return,
            Some(entry) => {
                if strength(&symptom) > strength(&entry.symptom) {
                    entry.since = now;
                }
                symptom.run.extend_back(&entry.symptom.run);
                symptom.severity = symptom.severity.max(entry.symptom.severity);
                // The gap shrinks when a loop speeds up, and then its end is known sooner.
                entry.ends = if symptom.run.last > entry.symptom.run.last { ends } else { entry.ends.max(ends) };
                entry.symptom = symptom;
            }
            None if is_full => self.evicted += 1,
            None => drop(self.entries.insert(
                key,
                Entry { symptom, since: now, earlier_pods, root: None, finding: None, is_ignored: false, ends },
            )),
        }
        self.is_dirty = true;
    }

    /// Returns those that have ended. One whose source is blind gets its whole time again.
    pub fn expire(&mut self, now: Time, is_blind: impl Fn(&Symptom) -> bool) -> Vec<Symptom> {
        for entry in self.entries.values_mut().filter(|entry| is_blind(&entry.symptom)) {
            entry.ends = now.plus_seconds(entry.symptom.linger_seconds());
        }
        let ended: BTreeMap<Key, Entry> = self.entries.extract_if(.., |_, entry| entry.ends <= now).collect();
        if ended.is_empty() {
            return Vec::new();
        }
        self.is_dirty = true;
        // An effect that stopped with its cause ends with it. One that goes on must stand by itself.
        let ends_with_its_root = |_: &Key, entry: &mut Entry| {
            let Some(root) = entry.root.as_ref().and_then(|root| ended.get(root)) else { return false };
            entry.root = None;
            entry.symptom.run.last.seconds_since(root.symptom.run.last) < root.symptom.linger_seconds() / 2.0
        };
        let effects: Vec<_> = self.entries.extract_if(.., ends_with_its_root).collect();
        ended.into_iter().chain(effects).map(|(_, entry)| entry.symptom).collect()
    }

    /// The symptom at the top of the chain that `key` is folded into.
    pub(super) fn root_of<'b>(&'b self, mut key: &'b Key) -> &'b Key {
        while let Some(root) =
            self.entries.get(key).and_then(|entry| entry.root.as_ref()).filter(|root| self.entries.contains_key(root))
        {
            key = root;
        }
        key
    }
}
