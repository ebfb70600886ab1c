//! The way from an object's root to one of its fields.

use std::fmt::Write;

use super::{Node, ValueHash};
use crate::model::{FieldPath, privacy::is_plain_name};

#[derive(Clone, Copy, Debug)]
pub enum Step<'t> {
    Field(&'t str),
    /// An item of a list whose items are told apart by the field `by`.
    Keyed {
        by: &'static str,
        key: ValueHash,
        item: Node<'t>,
    },
    Indexed {
        index: usize,
        item: Node<'t>,
    },
}

impl Step<'_> {
    /// Equal for the same place in any version of an object.
    pub fn identity(&self) -> (&str, u32) {
        match *self {
            Self::Field(name) => (name, 0),
            Self::Keyed { by, key, .. } => (by, key.0),
            Self::Indexed { index, .. } => ("", index as u32),
        }
    }
}

pub fn spell(steps: &[Step<'_>]) -> FieldPath {
    let mut path = String::with_capacity(64);
    for step in steps {
        // Writing to a String cannot fail.
        let _ = match *step {
            Step::Field(name) if is_plain(name) => write!(path, ".{name}"),
            Step::Field(name) => write!(path, "[{name:?}]"),
            Step::Indexed { index, .. } => write!(path, "[{index}]"),
            Step::Keyed { by, item, .. } => match item.get(by).map(|key| (key.text(), key.number())) {
                Some((Some(key), _)) if !matches!(by, "uid" | "ip") && is_plain_name(key) => {
                    write!(path, "[{by}={key}]")
                }
                Some((_, Some(key))) if is_plain_name(&key.to_string()) => write!(path, "[{by}={key}]"),
                _ => write!(path, "[*]"),
            },
        };
    }
    path.as_str().into()
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}
