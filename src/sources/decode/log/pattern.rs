//! Regular expressions for log lines.

use regex::Regex;

/// `\w` and `\b` are ASCII. Unicode's classes would make each pattern many times larger and slower.
pub fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    Regex::new(&pattern.replace(r"\w", "[[:word:]]").replace(r"\b", r"(?-u:\b)"))
}

/// For a pattern that is part of the program, or that the config's check has passed.
pub fn pattern(pattern: &str) -> Regex {
    compile(pattern).expect("a valid pattern")
}
