//! What kubectl, a container runtime or a terminal put around each line of a log.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::parse_time;
use crate::model::{Name, Time};

#[derive(Debug, PartialEq)]
pub struct Bare {
    /// The time in front of the line.
    pub stamp: Option<Time>,
    pub pod: Option<PodName>,
    pub text: String,
    /// The runtime cut a long line here, and the rest follows.
    pub partial: bool,
}

/// The pod that wrote a line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PodName {
    /// Empty where it is not known.
    pub namespace: Name,
    pub name: Name,
}

impl PodName {
    pub fn new(namespace: &str, name: &str) -> Option<Self> {
        (!name.is_empty()).then(|| Self { namespace: namespace.into(), name: name.into() })
    }
}

static COLOURS: LazyLock<Regex> = LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*[mK]").expect("a valid pattern"));

pub fn strip(mut text: String) -> Bare {
    if text.starts_with(r#"{""#) {
        return Bare { stamp: None, pod: None, text, partial: false };
    }
    text = plain_text(text);
    // A byte order mark stays where files were joined, and `copytruncate` leaves a run of NULs.
    let line = text.trim_start_matches(['\u{feff}', '\0']);
    let (pod, line) = kubectl_prefix(line).unwrap_or((None, line));
    let (stamp, line) = stamped(line).map_or((None, line), |(stamp, rest)| (Some(stamp), rest));
    let (partial, line) = stamp.and_then(|_| runtime_tags(line)).unwrap_or((false, line));
    let (pod, line) = stamp.and_then(|_| loki_labels(line)).unwrap_or((pod, line));
    text.drain(..text.len() - line.len());
    Bare { stamp, pod, text, partial }
}

/// `kubectl logs --prefix` writes `[pod/NAME/CONTAINER] `.
fn kubectl_prefix(line: &str) -> Option<(Option<PodName>, &str)> {
    let (container, rest) = line.strip_prefix("[pod/")?.split_once("] ")?;
    Some((PodName::new("", container.split('/').next()?), rest))
}

/// logcli writes `{namespace="shop", pod="web-1"} `, padded to the longest, and leaves out what all lines share.
fn loki_labels(line: &str) -> Option<(Option<PodName>, &str)> {
    let labels = line.strip_prefix('{').filter(|labels| labels.starts_with(|c: char| c == '}' || c.is_alphabetic()))?;
    let (labels, rest) = labels.split_once("} ").filter(|(labels, _)| labels.is_empty() || labels.ends_with('"'))?;
    let value = |key| labels.split(", ").find_map(|label| label.strip_prefix(key)).unwrap_or("").trim_matches('"');
    Some((PodName::new(value("namespace="), value("pod=")), rest.trim_start_matches(' ')))
}

/// Without a terminal's colours, and without the no-break spaces that a chat or a web page puts for spaces.
pub fn plain_text(mut text: String) -> String {
    if text.starts_with(r#"{""#) {
        return text;
    }
    if text.contains('\x1b') {
        text = COLOURS.replace_all(&text, "").into_owned();
    }
    if text.contains('\u{a0}') { text.replace('\u{a0}', " ") } else { text }
}

fn stamped(line: &str) -> Option<(Time, &str)> {
    if !line.starts_with('2') {
        return None;
    }
    let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
    Some((parse_time(word)?, rest))
}

/// CRI's `stderr F `, where `P` marks a part of a line.
fn runtime_tags(line: &str) -> Option<(bool, &str)> {
    let rest = line.strip_prefix("stderr ").or_else(|| line.strip_prefix("stdout "))?;
    let (tag, rest) = rest.split_once(' ').unwrap_or((rest, ""));
    matches!(tag, "F" | "P").then_some((tag == "P", rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_prefix_gives_its_time_and_keeps_the_indent() {
        let stamp = Time::parse("2026-03-01T10:00:00.5Z");
        for line in [
            "2026-03-01T10:00:00.500000000Z \tx",
            "\u{feff}[pod/web-1/app] 2026-03-01T12:00:00.5+02:00 \tx",
            "2026-03-01T10:00:00.5Z stderr F \t\x1b[31mx\x1b[0m",
            "2026-03-01T10:00:00.5Z {app=\"web\", pod=\"web-1\"}   \tx",
        ] {
            let pod = PodName::new("", "web-1").filter(|_| line.contains("web-1"));
            assert_eq!(strip(line.into()), Bare { stamp, pod, text: "\tx".into(), partial: false }, "{line}");
        }
    }

    #[test]
    fn a_console_line_keeps_its_own_time() {
        let line = "2026-03-01T10:00:00Z\tERROR\tReconciler error";
        assert_eq!(strip(line.into()), Bare { stamp: None, pod: None, text: line.into(), partial: false });
    }
}
