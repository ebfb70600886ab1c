//! A history as a finding shows it.

use std::collections::BTreeMap;

use super::{History, Shown, Track};
use crate::{
    engine::{fingerprint::Code, identity::Identity, table::Ring},
    model::{FieldEdit, FieldPath, ObjectRef, Write},
};

const MAX_WRITES: usize = 10;
const MAX_FIELDS: usize = 4;

/// Stands a letter for each private value, so that a return to an earlier one shows.
#[derive(Default)]
pub struct Letters {
    known: Ring<(Code, usize), 256>,
    next: usize,
}

impl Letters {
    pub fn of(&mut self, code: Code) -> String {
        let index = self.known.iter().find(|(known, _)| *known == code).map(|(_, index)| *index).unwrap_or_else(|| {
            self.known.push((code, self.next));
            self.next += 1;
            self.next - 1
        });
        let letter = char::from(b'A' + (index % 26) as u8);
        if index < 26 { letter.to_string() } else { format!("{letter}{}", index / 26 + 1) }
    }

    pub fn spell(&mut self, code: Code, shown: &Shown) -> String {
        shown.text().unwrap_or_else(|| self.of(code))
    }
}

impl Shown {
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Private => None,
            Self::Number(number) => Some(number.to_string()),
            Self::Time(time) => Some(time.to_string()),
            Self::Word(word) => Some(word.to_string()),
        }
    }
}

impl Track {
    /// The value that has `code`, if some turn in the ring wrote it.
    pub fn shown(&self, code: Code) -> Option<&Shown> {
        self.turns.iter().find(|turn| turn.to == Some(code)).map(|turn| &turn.reading.shown)
    }
}

impl History {
    /// The last writes to `fields`, or with no fields, those that changed nothing.
    pub fn evidence(&self, object: &ObjectRef, fields: &[FieldPath], identity: &Identity) -> Vec<Write> {
        let wanted = |track: &&Track| fields.contains(&track.path) || (fields.is_empty() && track.path.is_empty());
        let mut writes = BTreeMap::new();
        for track in self.tracks.iter().filter(wanted).take(MAX_FIELDS) {
            let mut letters = Letters::default();
            // The value before the oldest turn is known only by its code, which a letter would pass off as private.
            let first_whole = usize::from(track.turns.len() > 2);
            for turn in &track.turns[track.turns.len().saturating_sub(MAX_WRITES).max(first_whole)..] {
                let write = writes.entry(turn.write).or_insert_with(|| Write {
                    time: turn.time,
                    writer: identity.current(&turn.writer, object),
                    object: object.clone(),
                    change: Some(turn.change),
                    note: None,
                    fields: Vec::new(),
                });
                let mut spell = |code| letters.spell(code, track.shown(code).unwrap_or(&Shown::Private));
                if !track.path.is_empty() {
                    let (from, to) = (turn.from.map(&mut spell), turn.to.map(&mut spell));
                    write.fields.push(FieldEdit { field: track.path.clone(), from, to });
                }
            }
        }
        let skipped = writes.len().saturating_sub(MAX_WRITES);
        writes.into_values().skip(skipped).collect()
    }
}
