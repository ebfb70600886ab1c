//! What an object tells of itself, for input that has no times of its own or may repeat other input.

use std::{hash::BuildHasher, sync::LazyLock};

use foldhash::quality::FixedState;
use memchr::memmem::{self, Finder};
use serde::Deserialize;

use super::{Few, Text, parse_time};
use crate::model::{RawObject, Time};

/// Parts of the keys of times that lie ahead, and so do not tell when an object was written.
const FUTURE_KEYS: [&str; 8] = ["expir", "next", "after", "until", "deadline", "renewal", "deletion", "valid"];

/// The keys under which Kubernetes itself notes when something happened.
const PAST_KEYS: [&str; 15] = [
    "creationTimestamp",
    "lastTransitionTime",
    "lastHeartbeatTime",
    "lastUpdateTime",
    "startedAt",
    "finishedAt",
    "completionTime",
    "acquireTime",
    "renewTime",
    "eventTime",
    "firstTimestamp",
    "lastTimestamp",
    "lastObservedTime",
    "deprecatedFirstTimestamp",
    "deprecatedLastTimestamp",
];

/// Costs a scan of the whole object.
#[derive(Deserialize)]
pub struct Head<'a> {
    #[serde(borrow)]
    metadata: Metadata<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata<'a> {
    #[serde(borrow)]
    namespace: Text<'a>,
    name: Text<'a>,
    uid: Text<'a>,
    resource_version: Text<'a>,
    managed_fields: Option<Few<Managed<'a>>>,
}

#[derive(Deserialize)]
struct Managed<'a> {
    #[serde(borrow)]
    time: Option<Text<'a>>,
}

impl<'a> Head<'a> {
    pub fn of(object: &'a RawObject) -> Option<Self> {
        serde_json::from_slice(&object.0).ok()
    }

    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    /// The key by which the API server sorts a list.
    pub fn key(&self) -> String {
        format!("{}/{}", &*self.metadata.namespace, &*self.metadata.name)
    }

    /// The same for every copy of this version of this object. `None` if it was never stored.
    pub fn version_id(&self) -> Option<u64> {
        let Metadata { namespace, name, uid, resource_version, .. } = &self.metadata;
        let id = FixedState::default().hash_one([namespace, name, uid, resource_version].map(|part| &**part));
        (!resource_version.is_empty()).then_some(id)
    }

    /// The same for every version of this object.
    pub fn object_id(&self, resource: &str) -> u64 {
        let Metadata { namespace, name, uid, .. } = &self.metadata;
        FixedState::default().hash_one([resource, namespace, name, uid])
    }

    pub fn has_managed_fields(&self) -> bool {
        self.metadata.managed_fields.is_some()
    }

    pub fn newest_managed_time(&self) -> Option<Time> {
        let Few(entries) = self.metadata.managed_fields.as_ref()?;
        entries.iter().filter_map(|entry| parse_time(entry.time.as_deref()?)).max()
    }
}

/// The newest time that an object mentions, other than a plan for the future.
pub fn newest_mentioned_time(object: &RawObject) -> Option<Time> {
    let is_a_plan = |key: &str| FUTURE_KEYS.iter().any(|part| key.to_ascii_lowercase().contains(part));
    keyed_times(object).filter(|(key, _)| !is_a_plan(key)).map(|(_, time)| time).max()
}

/// The newest time that is surely in the past. One that lay ahead would make every Lease beside it look expired.
pub fn last_written(object: &RawObject) -> Option<Time> {
    times_at(object, &PAST_KEYS).chain(Head::of(object)?.newest_managed_time()).max()
}

/// The times under any of `keys`, at any depth.
pub fn times_at(object: &RawObject, keys: &[&str]) -> impl Iterator<Item = Time> {
    keyed_times(object).filter(|(key, _)| keys.contains(key)).map(|(_, time)| time)
}

fn keyed_times(object: &RawObject) -> impl Iterator<Item = (&str, Time)> {
    let text = str::from_utf8(&object.0).unwrap_or_default();
    text.match_indices("\"2").filter_map(|(at, _)| {
        let time = parse_time(text[at + 1..].split('"').next()?)?;
        Some((text[..at].trim_end().strip_suffix(':')?.rsplit('"').nth(1)?, time))
    })
}

/// `Head::newest_managed_time` without a scan. It knows only compact JSON, in the API server's or kubectl's key order.
pub fn newest_managed_time(object: &RawObject) -> Option<Time> {
    /// `"operation":"Update","subresource":"ephemeralcontainers",` and the like.
    const AFTER_OPERATION: usize = 64;
    static KEY: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""time":""#));
    let json = &object.0[..];
    let time_at = |at: usize| {
        let value = &json[at + KEY.needle().len()..];
        let (time, rest) = value.split_at(memchr::memchr(b'"', value)?);
        let follows_operation = || memmem::find(&json[at.saturating_sub(AFTER_OPERATION)..at], br#""operation":""#);
        let is_entry =
            rest.starts_with(br#"","fieldsType""#) || (rest.starts_with(b"\"}") && follows_operation().is_some());
        is_entry.then_some(time)
    };
    // These times are all in UTC, so they sort as text.
    parse_time(str::from_utf8(KEY.find_iter(json).filter_map(time_at).max()?).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_managers_time_dates_a_write() {
        let served = r#"{"operation":"Apply","apiVersion":"v1","time":"2026-03-01T10:00:01Z","fieldsType":"FieldsV1"}"#;
        let sorted = r#"{"operation":"Update","subresource":"status","time":"2026-03-01T10:00:02Z"}"#;
        for entries in [served.into(), sorted.into(), format!("{sorted},{served}")] {
            let object =
                format!(r#"{{"spec":{{"time":"2027-01-01T00:00:00Z"}},"metadata":{{"managedFields":[{entries}]}}}}"#);
            let object = RawObject(object.into());
            assert_eq!(newest_managed_time(&object), Some(Head::of(&object).unwrap().newest_managed_time().unwrap()));
        }
    }

    #[test]
    fn an_expiry_does_not_date_an_object() {
        let object = r#"{"renewTime": "2026-03-01T10:00:00Z", "notAfter": "2027-01-01T00:00:00Z", "n": "2"}"#;
        assert_eq!(newest_mentioned_time(&RawObject(object.into())), Time::parse("2026-03-01T10:00:00Z"));
    }
}
