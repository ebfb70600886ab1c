//! A history as a finding shows it.

use std::collections::BTreeMap;

use super::History;
use crate::{
    engine::{
        object::{edit::DisplayValue, fingerprint::ValueHash},
        util::{Ring, latest},
        writers::Identity,
    },
    model::{FieldEdit, FieldPath, ObjectRef, Write, limits::EVIDENCE_WRITES},
};

const MAX_FIELDS: usize = 4;

/// Stands a letter for each private value, so that a return to an earlier one shows.
#[derive(Default)]
pub struct Letters {
    known: Ring<(ValueHash, usize), 256>,
    next: usize,
}

impl Letters {
    pub fn of(&mut self, hash: ValueHash) -> String {
        let index = match self.known.iter().find(|(known, _)| *known == hash) {
            Some((_, index)) => *index,
            None => {
                self.known.push((hash, self.next));
                self.next += 1;
                self.next - 1
            }
        };
        let letter = char::from(b'A' + (index % 26) as u8);
        if index < 26 { letter.to_string() } else { format!("{letter}{}", index / 26 + 1) }
    }

    pub fn spell(&mut self, hash: ValueHash, display: &DisplayValue) -> String {
        display.text().unwrap_or_else(|| self.of(hash))
    }
}

impl History {
    /// The last writes to `paths`, or with no paths, those that changed nothing.
    pub fn evidence(&self, object: &ObjectRef, paths: &[FieldPath], identity: &Identity) -> Vec<Write> {
        let wanted = self
            .fields
            .iter()
            .filter(|field| paths.contains(&field.path) || (paths.is_empty() && field.path.is_empty()));
        let mut writes = BTreeMap::new();
        for field in wanted.take(MAX_FIELDS) {
            let mut letters = Letters::default();
            // The value before the oldest change is known only by its hash, which a letter would pass off as private.
            let whole = &field.changes[usize::from(field.changes.len() > 2)..];
            for change in latest(whole, EVIDENCE_WRITES) {
                let write = writes.entry(change.write).or_insert_with(|| Write {
                    time: change.time,
                    writer: identity.current(&change.writer, object),
                    object: object.clone(),
                    change: Some(change.change),
                    note: None,
                    fields: Vec::new(),
                });
                if !field.path.is_empty() {
                    let [from, to] = [change.from, change.to].map(|hash| {
                        hash.map(|hash| letters.spell(hash, field.display_of(hash).unwrap_or(&DisplayValue::Private)))
                    });
                    write.fields.push(FieldEdit { field: field.path.clone(), from, to });
                }
            }
        }
        let skipped = writes.len().saturating_sub(EVIDENCE_WRITES);
        writes.into_values().skip(skipped).collect()
    }
}
