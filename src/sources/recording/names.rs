//! The names of watched objects, which a recording keeps wherever another object mentions them.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
};

/// About 35 MiB. Past it no further name is learnt, and so none is kept outside its own places.
const MAX_WORDS: usize = 1_000_000;

const MAX_NAME_BYTES: usize = 253;

/// A word is judged once. If it were replaced in one version of an object and kept in the next, that would read as a
/// change which nobody made.
#[derive(Default)]
pub struct Names {
    is_name_by_hash: HashMap<u64, bool>,
    key: RandomState,
}

impl Names {
    pub fn learn(&mut self, name: &str) {
        self.judge(name, true);
    }

    pub fn contains(&mut self, word: &str) -> bool {
        self.judge(word, false)
    }

    fn judge(&mut self, word: &str, is_name: bool) -> bool {
        if word.len() > MAX_NAME_BYTES {
            return false;
        }
        let hash = self.key.hash_one(word);
        if self.is_name_by_hash.len() >= MAX_WORDS {
            return self.is_name_by_hash.get(&hash).copied().unwrap_or(false);
        }
        *self.is_name_by_hash.entry(hash).or_insert(is_name)
    }
}
