//! Walks an object, and replaces each value that `model::privacy` calls private.

use serde_json::{Map, Value};

use super::words::Words;
use crate::model::{
    Resource,
    privacy::{self, Field, ITEM, Privacy},
};

/// Its JSON reads like a Lease's spec.
const LEADER_RECORD: [&str; 3] = ["metadata", "annotations", "control-plane.alpha.kubernetes.io/leader"];

pub fn object(object: &mut Map<String, Value>, resource: &Resource, words: &mut Words) {
    Scrubber { words, is_in_secret: &**resource == "secrets" }.members(object, &mut Vec::new());
}

struct Scrubber<'w> {
    words: &'w mut Words,
    is_in_secret: bool,
}

impl Scrubber<'_> {
    fn members<'v>(&mut self, members: &'v mut Map<String, Value>, path: &mut Vec<&'v str>) {
        let item_name = item_name(members).to_owned();
        for (key, value) in members {
            if key == "fieldsV1"
                && let Value::Object(owned) = value
            {
                self.owned_fields(owned, &[]);
                continue;
            }
            path.push(key);
            self.value(value, path, &item_name);
            path.pop();
        }
    }

    fn value<'v>(&mut self, value: &'v mut Value, path: &mut Vec<&'v str>, item_name: &str) {
        let field = Field { path, item_name, is_in_secret: self.is_in_secret };
        if let Value::Number(number) = value
            && !number.as_f64().is_some_and(|number| field.may_show_number(number))
        {
            *number = self.words.number(&*number).into();
        }
        match value {
            Value::Object(members) => self.members(members, path),
            Value::Array(items) => {
                path.push(ITEM);
                for item in items {
                    self.value(item, path, "");
                }
                path.pop();
            }
            Value::String(text) => self.string(text, field),
            _ => {}
        }
    }

    fn string(&mut self, text: &mut String, field: Field<'_>) {
        let privacy = field.privacy_of_text(text);
        if privacy == Privacy::Public {
            return;
        }
        if field.path == LEADER_RECORD {
            *text = self.json(text, &["spec"]);
            return;
        }
        let mut replaced = self.words.replace(text, privacy);
        // A path leaves out a list's key that is no name, and must leave out its replacement too.
        if field.is_list_key() && replaced != *text && privacy::is_plain_name(&replaced) {
            replaced.insert(0, '~');
        }
        *text = replaced;
    }

    /// Scrubs JSON text as if its value stood at `path`.
    fn json(&mut self, text: &str, path: &[&str]) -> String {
        let Ok(original) = serde_json::from_str::<Value>(text) else { return self.words.opaque(text) };
        let mut scrubbed = original.clone();
        self.value(&mut scrubbed, &mut path.to_vec(), "");
        if scrubbed == original { text.into() } else { scrubbed.to_string() }
    }

    /// managedFields name a list's item by its values, which must change just as the item's own do.
    fn owned_fields(&mut self, owned: &mut Map<String, Value>, path: &[&str]) {
        for (key, mut below) in std::mem::take(owned) {
            let path = [path, &[key.strip_prefix("f:").unwrap_or(ITEM)]].concat();
            match &mut below {
                Value::Object(below) => self.owned_fields(below, &path),
                other => *other = Value::Null,
            }
            match key.split_at_checked(2) {
                Some((tag @ ("k:" | "v:"), item)) => owned.insert(format!("{tag}{}", self.json(item, &path)), below),
                _ => owned.insert(key, below),
            };
        }
    }
}

/// What the `value` among these members is called.
fn item_name(members: &Map<String, Value>) -> &str {
    if !members.contains_key("value") {
        return "";
    }
    members.get("name").or(members.get("key")).and_then(Value::as_str).unwrap_or_default()
}
