//! A leaf's value in 32 bits: small numbers and constants as they are, all else as a keyed hash.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueHash(pub u32);

const TAG_BITS: u32 = 3;
const TAG_MASK: u32 = (1 << TAG_BITS) - 1;
const CONSTANT: u32 = 0;
const INTEGER: u32 = 1;
const TIME: u32 = 2;
const HASH: u32 = 3;

const CONSTANTS: [&str; 7] = ["", "null", "false", "true", "False", "True", "Unknown"];

impl ValueHash {
    /// Of a container, and of a leaf whose changes do not count.
    pub const BLANK: Self = Self(0);
    pub const NULL: Self = Self(1 << TAG_BITS);
    pub const FALSE_STATUS: Self = Self(4 << TAG_BITS);
    pub const TRUE_STATUS: Self = Self(5 << TAG_BITS);
    pub const UNKNOWN_STATUS: Self = Self(6 << TAG_BITS);

    pub fn boolean(value: bool) -> Self {
        Self((2 + u32::from(value)) << TAG_BITS)
    }

    pub fn is_time(self) -> bool {
        self.0 & TAG_MASK == TIME
    }

    /// Of a value that is no constant, small number or time.
    pub fn is_hash(self) -> bool {
        self.0 & TAG_MASK == HASH
    }

    pub fn integer(self) -> Option<u32> {
        (self.0 & TAG_MASK == INTEGER).then_some(self.0 >> TAG_BITS)
    }

    pub fn constant(self) -> Option<&'static str> {
        let index = (self.0 & TAG_MASK == CONSTANT && self != Self::BLANK).then_some(self.0 >> TAG_BITS)?;
        CONSTANTS.get(index as usize).copied()
    }
}

/// Hashes never leave the process. The key keeps a writer from choosing values that collide.
#[derive(Clone)]
pub struct ValueHasher(FixedState);

impl ValueHasher {
    pub fn new(key: u64) -> Self {
        Self(FixedState::with_seed(key))
    }

    pub fn hash(&self, value: impl Hash) -> u64 {
        self.0.hash_one(value)
    }

    pub fn digest(&self, value: impl Hash) -> ValueHash {
        ValueHash((self.hash(value) as u32) << TAG_BITS | HASH)
    }

    pub fn integer(&self, value: u64) -> ValueHash {
        if value < 1 << (32 - TAG_BITS) { ValueHash((value as u32) << TAG_BITS | INTEGER) } else { self.digest(value) }
    }

    pub fn text(&self, text: &str) -> ValueHash {
        match text {
            "True" => ValueHash::TRUE_STATUS,
            "False" => ValueHash::FALSE_STATUS,
            "Unknown" => ValueHash::UNKNOWN_STATUS,
            _ if is_time(text) => ValueHash((self.hash(text) as u32) << TAG_BITS | TIME),
            _ => self.digest(text),
        }
    }
}

/// RFC 3339, or the same as Go and Python print it. Nothing but digits and punctuation may follow, as times are shown.
pub fn is_time(text: &str) -> bool {
    const LAYOUT: &[u8] = b"0000-00-00T00:00:00";
    let bytes = text.as_bytes();
    if !(LAYOUT.len()..=40).contains(&bytes.len()) || bytes[4] != b'-' {
        return false;
    }
    let fits = |(byte, wanted): (&u8, &u8)| match wanted {
        b'0' => byte.is_ascii_digit(),
        b'T' => matches!(byte, b'T' | b' '),
        _ => byte == wanted,
    };
    bytes.iter().zip(LAYOUT).all(fits)
        && bytes[LAYOUT.len()..].iter().all(|byte| byte.is_ascii_digit() || b"Z.:+- UTC".contains(byte))
}
