//! Puts an edit to `model::privacy`, which decides what an output may show.

use super::fingerprint::{Edit, Step};
use crate::model::privacy::{Field, ITEM};

/// Asks `question` about the field that `edit` changed.
pub fn ask<T>(edit: &Edit<'_>, is_in_secret: bool, question: impl FnOnce(Field<'_>) -> T) -> T {
    let mut path = Vec::with_capacity(edit.steps.len());
    let mut item = None;
    for step in &edit.steps {
        match *step {
            Step::Field(key) => path.push(key),
            Step::Keyed { item: node, .. } | Step::Indexed { item: node, .. } => {
                path.push(ITEM);
                item = Some(node);
            }
        }
    }
    // A field that was removed with its map has no parent in the new version.
    let name = edit.parent.or(item).and_then(|parent| parent.get("name").or(parent.get("key")));
    let item_name = name.and_then(|name| name.text()).unwrap_or_default();
    question(Field { path: &path, item_name, is_in_secret })
}
