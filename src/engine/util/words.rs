//! The words that a key or a condition's type is made of.

/// Splits at capitals and at anything but a letter: `lastSyncTime` gives `last`, `Sync` and `Time`.
pub fn split(name: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for part in name.split(|character: char| !character.is_ascii_alphabetic()) {
        let bytes = part.as_bytes();
        let mut start = 0;
        for at in 1..bytes.len() {
            let ends_an_acronym = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if bytes[at].is_ascii_uppercase() && (bytes[at - 1].is_ascii_lowercase() || ends_an_acronym) {
                words.push(&part[start..at]);
                start = at;
            }
        }
        if start < part.len() {
            words.push(&part[start..]);
        }
    }
    words
}

pub fn is_one_of(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Whether any word of `name` is in `list`.
pub fn has_any(name: &str, list: &[&str]) -> bool {
    split(name).into_iter().any(|word| is_one_of(word, list))
}

/// Words are compared by this many letters, so that `verify` meets `Verified` and `item` meets `Items`.
const STEM_LETTERS: usize = 4;

/// Whether the two names have a word in common that is not in `ignored`.
pub fn share_a_word(one: &str, other: &str, ignored: &[&str]) -> bool {
    let others = split(other);
    for word in split(one) {
        let Some(stem) = word.get(..STEM_LETTERS) else { continue };
        let is_shared =
            others.iter().filter_map(|other| other.get(..STEM_LETTERS)).any(|other| other.eq_ignore_ascii_case(stem));
        if is_shared && !is_one_of(word, ignored) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_at_capitals_acronyms_and_punctuation() {
        assert_eq!(split("lastDNSSync_time2"), ["last", "DNS", "Sync", "time"]);
        assert!(has_any("NotReady", &["not"]) && !has_any("NotificationsReady", &["not"]));
    }

    #[test]
    fn words_meet_by_their_stem() {
        assert!(share_a_word("verifyEvery", ".status.conditions[type=Verified]", &[]));
        assert!(!share_a_word("maxConnections", "passes", &[]) && !share_a_word("aCount", "bCount", &["count"]));
    }
}
