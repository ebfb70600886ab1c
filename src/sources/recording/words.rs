//! Replaces the words of a text, and keeps what a diagnosis rests on: which are equal, their order and the text's size.

use std::hash::{BuildHasher, Hash, RandomState};

use super::{kept, names::Names};
use crate::model::privacy::{self, Privacy};

/// A replacement's length is a multiple of this. It shows that a value grows, but not how long it is.
const WORD_STEP: usize = 8;

/// The same for a value that is replaced whole. Most passwords then have one length.
const OPAQUE_STEP: usize = 32;

/// A text this long counts towards what an object costs, so its words are not padded.
const LONG_TEXT_BYTES: usize = 1024;

/// Two short words get the same letters once in 450,000 times.
const MIN_WORD_BYTES: usize = 4;

/// Letters that one hash gives. A longer replacement repeats them, and so compresses well.
const HASH_LETTERS: usize = 13;

/// Dots, dashes, slashes and inner colons do not end a word, so that an address or a key is replaced whole.
fn ends_word(c: char) -> bool {
    matches!(c, ',' | ';' | '=' | '"' | '\'' | '\\' | '|' | '<' | '>' | '(' | ')' | '{' | '}' | '[' | ']')
        || c.is_whitespace()
}

#[derive(Default)]
pub struct Words {
    /// Keyed SipHash: without the key, a guess at a value cannot be checked.
    key: RandomState,
    pub names: Names,
}

/// A text that is being rewritten.
struct Draft {
    text: String,
    privacy: Privacy,
    is_long: bool,
    original_bytes: usize,
}

impl Words {
    pub fn replace(&mut self, text: &str, privacy: Privacy) -> String {
        match privacy {
            Privacy::Public => text.into(),
            Privacy::Ordinary | Privacy::Argument if self.names.contains(text) || kept::is_schedule(text) => {
                text.into()
            }
            Privacy::SecretMetadata if self.names.contains(text) || kept::is_time(text) => text.into(),
            Privacy::SecretMetadata | Privacy::Sealed => self.opaque(text),
            _ if privacy::mentions_credential(text) => self.word_by_word(text, Privacy::Credential),
            _ => self.word_by_word(text, privacy),
        }
    }

    /// One word for all of a text. It is valid base64 too.
    pub fn opaque(&self, text: &str) -> String {
        self.letters(text, text.len().next_multiple_of(OPAQUE_STEP))
    }

    /// Nine digits, which are too few to be taken for a time.
    pub fn number(&self, number: impl Hash) -> u64 {
        100_000_000 + self.key.hash_one(number) % 900_000_000
    }

    fn word_by_word(&mut self, text: &str, privacy: Privacy) -> String {
        let mut draft = Draft {
            text: String::with_capacity(text.len()),
            privacy,
            is_long: text.len() >= LONG_TEXT_BYTES,
            original_bytes: text.len(),
        };
        let mut done = 0;
        for (range, is_kept) in kept::phrases(text) {
            self.add_words(&mut draft, &text[done..range.start]);
            done = range.end;
            if is_kept {
                draft.text += &text[range];
            } else {
                self.add_replacement(&mut draft, &text[range]);
            }
        }
        self.add_words(&mut draft, &text[done..]);
        draft.text
    }

    fn add_words(&mut self, draft: &mut Draft, text: &str) {
        for piece in text.split_inclusive(ends_word) {
            let from_word = piece.trim_start_matches(':');
            let word = from_word.trim_end_matches(ends_word).trim_end_matches(':');
            draft.text += &piece[..piece.len() - from_word.len()];
            self.add_word(draft, word);
            draft.text += &from_word[word.len()..];
        }
    }

    fn add_word(&mut self, draft: &mut Draft, word: &str) {
        if word.is_empty() || self.keeps(draft, word) {
            draft.text += word;
        } else if draft.privacy == Privacy::Ordinary
            && let Some((stem, ordinal)) = kept::split_ordinal(word)
        {
            self.add_replacement(draft, stem);
            draft.text += ordinal;
        } else {
            self.add_replacement(draft, word);
        }
    }

    fn keeps(&mut self, draft: &Draft, word: &str) -> bool {
        if kept::is_constant(word) {
            return true;
        }
        if draft.privacy == Privacy::Credential {
            return false;
        }
        let stands_alone = word.len() == draft.original_bytes;
        kept::is_time(word)
            || kept::is_duration(word)
            || (draft.privacy == Privacy::Ordinary && kept::is_amount(word, stands_alone))
            || self.names.contains(word)
    }

    fn add_replacement(&self, draft: &mut Draft, word: &str) {
        if word.is_empty() {
            return;
        }
        if word.bytes().all(|byte| byte.is_ascii_digit()) {
            draft.text += &self.number(word).to_string();
            return;
        }
        let length =
            if draft.is_long { word.len().max(MIN_WORD_BYTES) } else { word.len().next_multiple_of(WORD_STEP) };
        draft.text += &self.letters(word, length);
    }

    fn letters(&self, word: &str, length: usize) -> String {
        let mut hash = self.key.hash_one(word);
        let mut block = String::with_capacity(HASH_LETTERS);
        for _ in 0..HASH_LETTERS {
            block.push(char::from(b'a' + (hash % 26) as u8));
            hash /= 26;
        }
        let mut letters = block.repeat(length.div_ceil(HASH_LETTERS));
        letters.truncate(length);
        // A diagnosis tells a plain word from a hash or an address.
        if !word.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            letters.pop();
            letters.push('0');
        }
        letters
    }
}
