//! The profiles' words for a failed reconcile. The level is never consulted: several frameworks say it at info.

use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use regex::{Captures, Regex};

use super::{entry::Entry, pattern::pattern};
use crate::model::{LogRow, Profile, built_in_profiles};

/// The API server's own words for a 409, and for a list or watch that RBAC refuses.
const SERVER_WORDS: [&str; 6] = [
    "the object has been modified",
    "Apply failed with",
    "Precondition failed",
    "in the precondition",
    "cannot list resource",
    "cannot watch resource",
];

/// What a log has shown of its program so far. A later value outranks an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recognition {
    Unknown,
    Running,
    Silent,
    Failed,
}

pub struct Markers {
    failures: Vec<Marker>,
    /// Passes over nearly every record in one scan.
    relevant: AhoCorasick,
    running: AhoCorasick,
    silent: AhoCorasick,
}

/// A log is met by few rows, so a row's patterns are compiled when its words are first seen.
struct Marker {
    row: LogRow,
    message: OnceLock<Regex>,
    line: OnceLock<Regex>,
}

/// A record that tells of a failed reconcile, with what the row's patterns took from it.
pub struct Failure<'a> {
    /// Where the marker begins in the message.
    start: usize,
    message: Option<Captures<'a>>,
    line: Option<Captures<'a>>,
}

impl Markers {
    pub fn new(profiles: &[Profile]) -> Arc<Self> {
        let rows: Vec<&LogRow> = profiles.iter().flat_map(|profile| &profile.logs).collect();
        let mut failures = Vec::new();
        for row in rows.iter().filter(|row| !row.failed.is_empty()) {
            failures.push(Marker { row: (*row).clone(), message: OnceLock::new(), line: OnceLock::new() });
        }
        Arc::new(Self {
            failures,
            relevant: any_of(rows.iter().flat_map(|row| &row.failed).map(String::as_str).chain(SERVER_WORDS)),
            running: any_of(rows.iter().flat_map(|row| &row.running).map(String::as_str)),
            silent: any_of(rows.iter().flat_map(|row| &row.silent).map(String::as_str)),
        })
    }

    pub fn built_in() -> Arc<Self> {
        Self::new(&built_in_profiles())
    }

    /// False only if `text` tells of no failed reconcile, no 409 and no refused list or watch.
    pub fn may_matter(&self, text: &str) -> bool {
        self.relevant.is_match(text)
    }

    /// What is known of a log once `text` is added to it, failures aside.
    pub fn recognize(&self, text: &str, so_far: Recognition) -> Recognition {
        if so_far < Recognition::Silent && self.silent.is_match(text) {
            Recognition::Silent
        } else if so_far < Recognition::Running && self.running.is_match(text) {
            Recognition::Running
        } else {
            so_far
        }
    }

    /// `raw` is the record that `entry` was read from. A framework's words come before the error that it quotes, so
    /// the marker that begins first counts.
    pub fn find_failure<'a>(&self, entry: &'a Entry, raw: &'a str) -> Option<Failure<'a>> {
        // From client-go 0.31 on, what was the message is the error of this one.
        let message = match entry.get(&["err", "error"]) {
            Some(error) if entry.message.ends_with("Unhandled Error") => error,
            _ => &entry.message,
        };
        self.failures.iter().filter_map(|marker| marker.find(message, raw)).min_by_key(|failure| failure.start)
    }
}

fn any_of<'a>(words: impl Iterator<Item = &'a str>) -> AhoCorasick {
    // This kind of match allows the vectorized search.
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words).expect("a config file's words fit")
}

impl Marker {
    fn find<'a>(&self, message: &'a str, raw: &'a str) -> Option<Failure<'a>> {
        let words = self.row.failed.iter().find(|words| raw.contains(words.as_str()))?;
        if self.row.unless.iter().any(|words| raw.contains(words.as_str())) {
            return None;
        }
        let mut failure = Failure { start: message.len(), message: None, line: None };
        if let Some(text) = &self.row.line {
            failure.line = Some(self.line.get_or_init(|| pattern(text)).captures(raw)?);
        }
        if let Some(text) = &self.row.message {
            let captures = self.message.get_or_init(|| pattern(text)).captures(message)?;
            failure.start = captures.get_match().start();
            failure.message = Some(captures);
        } else if failure.line.is_none() {
            failure.start = message.find(words.as_str())?;
        }
        Some(failure)
    }
}

impl<'a> Failure<'a> {
    pub fn group(&self, name: &str) -> Option<&'a str> {
        let found = self.message.iter().chain(&self.line).find_map(|captures| captures.name(name))?;
        Some(found.as_str())
    }
}
