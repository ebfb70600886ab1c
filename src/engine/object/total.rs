//! The total that a rising number is heading for. A larger number nearby is no evidence: it must belong to it.

use super::fingerprint::{Edit, Node, Step, spell};
use crate::{engine::util::words, model::FieldPath};

/// A key made of these alone is the total of whatever is counted beside it.
const TOTAL_WORDS: [&str; 8] = ["total", "desired", "expected", "target", "completions", "replicas", "planned", "of"];

/// These say nothing of what is counted.
const FILLER_WORDS: [&str; 7] = ["count", "number", "num", "status", "last", "current", "observed"];

const PERCENT_WORDS: [&str; 3] = ["percent", "percentage", "pct"];

/// The neighbours that are looked at. A map with more is a table, not a progress report.
const MAX_NEIGHBOURS: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Total {
    pub amount: f64,
    /// `None` for a percentage, and for a total in the same text.
    pub field: Option<FieldPath>,
}

/// The nearest total that belongs to the edited field, beside it or at the top of the spec.
pub fn find(edit: &Edit<'_>, amount: f64, root: Node<'_>) -> Option<Total> {
    let (Step::Field(key), steps_to_parent) = edit.steps.split_last()? else { return None };
    if words::has_any(key, &PERCENT_WORDS) && amount <= 100.0 {
        return Some(Total { amount: 100.0, field: None });
    }
    for (holder, steps) in [(edit.parent, steps_to_parent), (root.get("spec"), &[Step::Field("spec")])] {
        let mut nearest: Option<(f64, &str)> = None;
        for neighbour in holder.into_iter().flat_map(Node::children).take(MAX_NEIGHBOURS) {
            let Some(number) = size(neighbour) else { continue };
            let is_itself = edit.new.is_some_and(|new| new.is_same_place(neighbour));
            let is_nearer = number >= amount && nearest.is_none_or(|(known, _)| number < known);
            if !is_itself && is_nearer && belongs(neighbour.key(), key) {
                nearest = Some((number, neighbour.key()));
            }
        }
        if let Some((amount, key)) = nearest {
            return Some(Total { amount, field: Some(spell(&[steps, &[Step::Field(key)]].concat())) });
        }
    }
    None
}

/// A number, or the length of a list of things to do.
fn size(node: Node<'_>) -> Option<f64> {
    if node.is_list() {
        return Some(node.children().count() as f64);
    }
    node.number().or_else(|| node.text()?.parse().ok())
}

fn belongs(total_key: &str, counter_key: &str) -> bool {
    let mut parts = words::split(total_key);
    parts.retain(|part| !words::is_one_of(part, &FILLER_WORDS));
    let is_a_plain_total = !parts.is_empty() && parts.iter().all(|part| words::is_one_of(part, &TOTAL_WORDS));
    // `done` counts whatever `totalFiles` does.
    let counts_work = words::has_any(counter_key, &["done", "completed", "processed", "finished", "progress"]);
    is_a_plain_total
        || (counts_work && words::has_any(total_key, &TOTAL_WORDS))
        || words::share_a_word(total_key, counter_key, &FILLER_WORDS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_total_must_be_of_what_is_counted() {
        assert!(belongs("totalItems", "itemsBackedUp") && belongs("segments", "segmentsLoaded"));
        assert!(belongs("total", "copied") && belongs("totalFiles", "done"));
        assert!(
            !belongs("maxConnections", "passes") && !belongs("port", "syncCount") && !belongs("podCount", "syncCount")
        );
    }
}
