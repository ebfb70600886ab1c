//! Every write to one object, for `explain`. Here alone the engine keeps an object, to show its old values.

use super::history::Letters;
use crate::{
    engine::{
        object::{
            edit::WriteContext,
            fingerprint::{Diff, Document, Edit, EditKind, Node, Value, ValueHasher},
            private,
        },
        util::Ring,
    },
    model::{Change, FieldEdit, ObjectRef, Party, RawObject, Time, Write},
};

/// They are taken about once a second.
const MAX_WAITING: usize = 4096;
const VALUE_BYTES: usize = 200;

pub struct Follower {
    pub object: ObjectRef,
    reveal: bool,
    previous: Option<RawObject>,
    letters: Letters,
    pub writes: Ring<Write, MAX_WAITING>,
}

impl Follower {
    pub fn new(object: ObjectRef, reveal: bool) -> Self {
        Self { object, reveal, previous: None, letters: Letters::default(), writes: Ring::default() }
    }

    pub fn keep(&mut self, object: &RawObject) {
        self.previous = Some(object.clone());
    }

    /// `root` is the new version, if the write left one to compare.
    pub fn note(&mut self, time: Time, writer: Party, change: Change, root: Option<Node<'_>>, hasher: &ValueHasher) {
        let previous = self.previous.clone();
        let old = previous.as_ref().and_then(|raw| Document::scan(&raw.0, hasher).ok()).unwrap_or_default();
        let mut fields = Vec::new();
        if let Some((old, root)) = old.root().zip(root) {
            let diff = Diff::between(old, root, hasher);
            let context =
                WriteContext { root, edits: &diff.edits, time, is_secret: &*self.object.resource == "secrets", hasher };
            for edit in diff.edits.iter().filter(|edit| edit.kind != EditKind::Keys) {
                let [from, to] = [(edit.from, edit.old), (edit.to, edit.new)].map(|side| {
                    let (code, node) = side.0.zip(side.1)?;
                    Some(
                        self.revealed(&context, edit, node)
                            .unwrap_or_else(|| self.letters.spell(code, &context.display(edit, node))),
                    )
                });
                fields.push(FieldEdit { field: edit.path(), from, to });
            }
        }
        self.writes.push(Write { time, writer, object: self.object.clone(), change: Some(change), note: None, fields });
    }

    fn revealed(&self, context: &WriteContext<'_, '_>, edit: &Edit<'_>, node: Node<'_>) -> Option<String> {
        if !self.reveal || private::ask(edit, context.is_secret, |field| field.privacy_of_place().is_sealed()) {
            return None;
        }
        let text = match node.value() {
            Value::Text(text) => text.to_string(),
            Value::List => {
                let name =
                    |item| ["name", "type", "ip"].iter().find_map(|key| Node::get(item, key)).unwrap_or(item).text();
                format!("[{}]", node.children().map(name).collect::<Option<Vec<_>>>()?.join(", "))
            }
            _ => return None,
        };
        let cut = text.floor_char_boundary(VALUE_BYTES);
        Some(if cut < text.len() { format!("{}…", &text[..cut]) } else { text })
    }
}
