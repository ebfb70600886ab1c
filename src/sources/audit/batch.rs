//! The body of a post to the webhook: an API server's `EventList`, or a log shipper's JSON lines or array.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use crate::sources::decode::{
    audit::{self, Entry},
    records::Records,
};

/// What there is to say of a batch once its entries have been handed on.
#[derive(Debug, PartialEq)]
pub struct Batch {
    /// Items that are no audit entries.
    pub malformed: u64,
    /// No API server posted it.
    pub is_shipped: bool,
}

/// Hands `each` the entries. `None` if `body` is no batch, or is a list that was cut off.
pub fn read(body: &[u8], mut each: impl FnMut(Entry)) -> Option<Batch> {
    let mut records = Records::new(body).peekable();
    let list = records.peek().and_then(|first| first.as_ref().ok()?.list.clone());
    let is_list = list.is_some() || body.trim_ascii_start().starts_with(b"[");
    if is_list && !serde_json::Deserializer::from_slice(body).into_iter::<IgnoredAny>().all(|value| value.is_ok()) {
        return None;
    }
    let mut batch = Batch { malformed: 0, is_shipped: list.is_none_or(|list| &*list.kind != "EventList") };
    let mut has_entry = false;
    for record in records {
        match record.ok().and_then(|record| audit::decode_record(&record)) {
            Some(entry) => {
                has_entry = true;
                each(entry);
            }
            None => batch.malformed += 1,
        }
    }
    if has_entry {
        return Some(batch);
    }
    match event_list_items(body)?.get() {
        "null" => Some(Batch { malformed: 0, ..batch }),
        items => items.starts_with('[').then_some(batch),
    }
}

fn event_list_items(body: &[u8]) -> Option<&RawValue> {
    #[derive(Deserialize)]
    struct EventList<'a> {
        #[serde(borrow)]
        items: &'a RawValue,
    }
    // serde would take an array for a struct too.
    if !body.trim_ascii_start().starts_with(b"{") {
        return None;
    }
    serde_json::from_slice::<EventList>(body).ok().map(|list| list.items)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENTRY: &str = r#"{"auditID":"1","verb":"get","stageTimestamp":"2026-03-01T10:00:00Z"}"#;

    /// The entries, the items that are none, and whether a shipper sent them.
    fn counts(body: &str) -> Option<(usize, u64, bool)> {
        let mut entries = 0;
        let batch = read(body.replace('@', ENTRY).as_bytes(), |_| entries += 1);
        assert!(batch.is_some() || entries == 0, "{body}");
        batch.map(|batch| (entries, batch.malformed, batch.is_shipped))
    }

    #[test]
    fn a_bad_item_costs_its_batch_nothing() {
        assert_eq!(counts(r#"{"kind":"EventList","items":[@,"x",{},@]}"#), Some((2, 2, false)));
        assert_eq!(counts("[@,{},@]"), Some((2, 1, true)));
        assert_eq!(counts("@\n{\"auditID\":\"cut\n@\n"), Some((2, 1, true)));
    }

    #[test]
    fn an_event_list_may_be_empty() {
        assert!(counts(r#"{"items":[]}"#).is_some());
        assert_eq!(counts(r#"{"items":null}"#), Some((0, 0, true)));
    }

    #[test]
    fn what_is_no_batch_gives_no_entry() {
        for body in ["", "{}", "[]", "[[]]", r#"{"items":7}"#, r#"{"items":[@,{"#, "[@,@"] {
            assert_eq!(counts(body), None, "{body}");
        }
    }
}
