//! One page of a list, whose items are handed on as it streams by, so that a page is never held whole.

use serde::Deserialize;

use super::Failure;
pub use crate::sources::decode::json::Item;
use crate::{model::limits::OBJECT_BYTES, sources::decode::json::Splitter};

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Position {
    pub resource_version: String,
    /// Empty on the last page.
    pub r#continue: String,
}

pub struct Page {
    splitter: Splitter,
    /// A page that has `"items": null` comes out of the splitter as one object.
    without_items: Option<Vec<u8>>,
    /// The splitter skips what surrounds JSON, but a reply that begins otherwise is not the API server's.
    first_byte: Option<u8>,
}

impl Default for Page {
    fn default() -> Self {
        Self { splitter: Splitter::new(OBJECT_BYTES), without_items: None, first_byte: None }
    }
}

impl Page {
    /// Takes from the front of `bytes` until an item is whole. `None` means that all were taken.
    pub fn next(&mut self, bytes: &mut &[u8]) -> Option<Item> {
        self.first_byte = self.first_byte.or(bytes.trim_ascii_start().first().copied());
        if self.first_byte != Some(b'{') {
            *bytes = &[];
        }
        loop {
            match self.splitter.next(bytes)? {
                item if self.splitter.list().is_some() => return Some(item),
                Item::Whole(page) => self.without_items = Some(page),
                Item::TooLarge(_) => {}
            }
        }
    }

    /// Fails for a page that was cut short.
    pub fn finish(self) -> Result<Position, Failure> {
        #[derive(Deserialize)]
        struct Shell {
            metadata: Position,
        }
        let shell = self.without_items.as_deref().unwrap_or(self.splitter.shell());
        serde_json::from_slice::<Shell>(shell).map(|shell| shell.metadata).map_err(|_| Failure::Malformed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str, chunk_size: usize) -> (Vec<Item>, Result<Position, Failure>) {
        let (mut page, mut items) = (Page::default(), Vec::new());
        for mut chunk in text.as_bytes().chunks(chunk_size) {
            items.extend(std::iter::from_fn(|| page.next(&mut chunk)));
        }
        (items, page.finish())
    }

    #[test]
    fn items_are_the_same_wherever_the_chunks_end() {
        let items = [r#"{"a":"}]\"\\","items":[{},[]]}"#, "{}"];
        let text = format!(
            r#"{{"kind":"[\"","items":[{}],"metadata":{{"continue":"c","resourceVersion":"7"}}}}"#,
            items.join(" , ")
        );
        for size in 1..text.len() {
            let position = Position { resource_version: "7".into(), r#continue: "c".into() };
            assert_eq!(split(&text, size), (items.map(|item| Item::Whole(item.into())).into(), Ok(position)));
        }
    }

    #[test]
    fn a_page_that_is_cut_short_is_no_page() {
        let text = r#"{"metadata":{"resourceVersion":"7"},"items":[{"a":1},{"a":2}]}"#;
        assert!((0..text.len()).all(|length| split(&text[..length], 5).1 == Err(Failure::Malformed)));
        assert!(split(r#"{"metadata":{},"items":null}"#, 5).1.is_ok());
    }

    #[test]
    fn json_inside_another_kind_of_reply_is_no_page() {
        let text = r#"<html>{"metadata":{"resourceVersion":"7"},"items":[{"a":1}]}</html>"#;
        assert_eq!(split(text, 5), (vec![], Err(Failure::Malformed)));
    }

    #[test]
    fn neither_a_huge_item_nor_a_deep_one_costs_the_rest() {
        let (huge, deep) = ("x".repeat(OBJECT_BYTES), "[".repeat(20_000) + &"]".repeat(20_000));
        let (items, end) =
            split(&format!(r#"{{"metadata":{{}},"items":[{{"a":"{huge}"}},{{"a":{deep}}},{{}}]}}"#), 4096);
        assert!(matches!(items[..], [Item::TooLarge(_), Item::Whole(_), Item::Whole(_)]) && end.is_ok());
    }
}
