//! What the engine keeps of an object, and what changed between two versions of it.
//!
//! A fingerprint is an interned *shape* (keys and nesting, with list items anonymous) and the codes of those leaves
//! that differ from the first object of that shape. List items are matched only when a list differs, so a random
//! name or address in an item does not give its object a shape of its own.

mod delta;
mod diff;
mod hash;
mod path;
mod scan;
mod shape;
#[cfg(test)]
mod tests;
mod tree;

use std::sync::Arc;

use delta::Delta;
pub use diff::{Diff, Edit, EditKind, content_digest};
pub use hash::{ValueHash, ValueHasher};
pub use path::{Step, spell};
pub use scan::{Document, ManagedFields};
use shape::Shape;
pub use shape::Shapes;
pub use tree::{Entry, Node, Value};

pub struct Fingerprint {
    shape: Arc<Shape>,
    /// From the first object that had this shape.
    leaves: Delta,
}

impl Fingerprint {
    /// The tree that this was made from, with codes in place of values.
    pub fn unpack(&self) -> Vec<Entry<'_>> {
        let mut codes = self.shape.first_codes();
        self.leaves.apply(&mut codes);
        self.shape.fill(&codes)
    }
}
