//! Regular expressions for log lines.

use regex::Regex;

pub fn pattern(pattern: &str) -> Regex {
    // Unicode's classes would make each pattern many times larger and slower.
    Regex::new(&pattern.replace(r"\w", "[[:word:]]").replace(r"\b", r"(?-u:\b)")).expect("a valid pattern")
}
