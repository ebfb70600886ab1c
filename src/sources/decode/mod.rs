//! Parsers of outside formats, shared by saved files and live sources. They depend only on `model` and each other.
//!
//! Bytes become text (`unpack`), text becomes records (`records`), and a log service's wrapping comes off (`envelope`).
//! A record is an audit entry (`audit`), a watch event (`watch`) or a line of a controller's log (`log`). `kind` tells
//! which a file holds.

pub mod audit;
pub mod envelope;
pub mod json;
pub mod kind;
pub mod lines;
pub mod log;
pub mod object;
pub mod prefix;
mod recent;
pub mod records;
pub mod unpack;
pub mod watch;

use std::{borrow::Cow, fmt, marker::PhantomData, ops::Deref};

pub use recent::Recent;
use serde::{
    Deserialize, Deserializer,
    de::{SeqAccess, Visitor},
};

use crate::model::Time;

/// A JSON string, borrowed unless it has escapes. serde would copy every `Option<Cow<str>>`.
#[derive(Default, Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;
    fn deref(&self) -> &str {
        &self.0
    }
}

/// The first items of a JSON list. Millions of empty ones would take many times their size in memory.
struct Few<T>(Vec<T>);

/// More than any object has managers, or any refusal causes that we show.
const FEW: usize = 256;

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Few<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut items = Vec::new();
        deserializer.deserialize_seq(EachItem::new(|item| items.extend((items.len() < FEW).then_some(item))))?;
        Ok(Self(items))
    }
}

/// Visits a list without holding it.
struct EachItem<T, F>(F, PhantomData<T>);

impl<T, F: FnMut(T)> EachItem<T, F> {
    fn new(each: F) -> Self {
        Self(each, PhantomData)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T)> Visitor<'de> for EachItem<T, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.0(item);
        }
        Ok(())
    }
}

/// Reads RFC 3339. Go's zero time and the epoch stand for "not set".
fn parse_time(text: &str) -> Option<Time> {
    Time::parse(text).filter(|time| time.micros() > 0)
}
