//! Writes the lines of a recording (`docs/recordings.md`), with private values replaced.

mod kept;
mod names;
mod scrub;
#[cfg(test)]
mod tests;
mod words;

use std::{borrow::Cow, collections::VecDeque};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use words::Words;

use super::decode::watch::{RECORDING_VERSION, WATCH_STATES};
use crate::model::{Action, Name, ObjectEvent, Observation, Resource, SkipReason, Time, WatchEvent, WatchState};

/// An object may mention another that is listed or created a little later, so it waits this long for the name.
const HOLD_SECONDS: f64 = 30.0;
const MAX_HELD_BYTES: usize = 64 << 20;

/// The object comes last, so that a reader need not scan it to find the rest.
#[derive(Default, Serialize)]
struct Line<'a> {
    time: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    resource: Option<&'a Resource>,
    #[serde(rename = "type")]
    event_type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    listed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    watch: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'a Name>,
    object: serde_json::Map<String, Value>,
}

impl Line<'_> {
    fn bookmark(time: Time) -> Self {
        Self { time, event_type: "BOOKMARK", ..Self::default() }
    }

    fn text(&self) -> String {
        serde_json::to_string(self).expect("every key is a string") + "\n"
    }
}

pub fn first_line(time: Time) -> String {
    Line { version: Some(RECORDING_VERSION), ..Line::bookmark(time) }.text()
}

/// Says that nothing more happened until `time`.
pub fn last_line(time: Time) -> String {
    Line::bookmark(time).text()
}

/// Equal values get equal replacements from one recorder. Its key is random, and is never written down.
#[derive(Default)]
pub struct Recorder {
    words: Words,
    held: VecDeque<Observation>,
    held_bytes: usize,
}

#[derive(Deserialize)]
struct Named<'a> {
    #[serde(borrow)]
    metadata: Identity<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Identity<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    namespace: Cow<'a, str>,
    #[serde(borrow)]
    uid: Cow<'a, str>,
}

impl Recorder {
    pub fn new() -> Self {
        Self::default()
    }

    /// Learns the object's name, and keeps the observation for `release`.
    pub fn hold(&mut self, observation: Observation) {
        if let Observation::Object(event) = &observation
            && let Ok(Named { metadata }) = serde_json::from_slice(&event.object.0)
        {
            for name in [metadata.name, metadata.namespace, metadata.uid] {
                self.words.names.learn(&name);
            }
        }
        self.held_bytes += size(&observation);
        self.held.push_back(observation);
    }

    /// The oldest observation, if it has waited long enough. Without `now` the recording is over, and none waits.
    pub fn release(&mut self, now: Option<Time>) -> Option<Observation> {
        if let (Some(now), Some(time)) = (now, self.held.front()?.time())
            && now.seconds_since(time) < HOLD_SECONDS
            && self.held_bytes <= MAX_HELD_BYTES
        {
            return None;
        }
        let observation = self.held.pop_front()?;
        self.held_bytes -= size(&observation);
        Some(observation)
    }

    /// With its line break. `None` for what a recording does not hold.
    pub fn line(&mut self, observation: &Observation) -> Result<Option<String>, SkipReason> {
        match observation {
            Observation::Object(event) => self.object_line(event).map(Some),
            Observation::Watch(event) => Ok(state_line(event)),
            _ => Ok(None),
        }
    }

    fn object_line(&mut self, event: &ObjectEvent) -> Result<String, SkipReason> {
        let mut object = serde_json::from_slice(&event.object.0).map_err(|error| {
            if error.to_string().starts_with("recursion limit") { SkipReason::TooDeep } else { SkipReason::Malformed }
        })?;
        scrub::object(&mut object, &event.resource, &mut self.words);
        let event_type = match event.action {
            Action::Listed | Action::Added | Action::Saved { .. } => "ADDED",
            Action::Modified => "MODIFIED",
            Action::Deleted => "DELETED",
        };
        let (time, resource, listed) = (event.time, Some(&event.resource), event.action == Action::Listed);
        Ok(Line { time, resource, event_type, listed, object, ..Line::default() }.text())
    }
}

fn size(observation: &Observation) -> usize {
    match observation {
        Observation::Object(event) => size_of::<Observation>() + event.object.0.len(),
        _ => size_of::<Observation>(),
    }
}

fn state_line(event: &WatchEvent) -> Option<String> {
    let (watch, kind) = match &event.state {
        WatchState::Listing { kind } => ("listing", Some(kind)),
        state => (WATCH_STATES.iter().find(|(_, known)| known == state)?.0, None),
    };
    Some(Line { resource: Some(&event.resource), watch: Some(watch), kind, ..Line::bookmark(event.time) }.text())
}
