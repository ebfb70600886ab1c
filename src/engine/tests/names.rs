//! One program, one name.

use serde_json::json;

use super::{
    server::{Play, play},
    story::*,
};
use crate::model::Report;

fn controllers(report: &Report) -> Vec<(&str, u64)> {
    let mut rows: Vec<_> = report.controllers.iter().map(|row| (&*row.controller, row.bumps.unwrap())).collect();
    rows.sort_unstable();
    rows
}

/// Each of `writers` changes a widget of its own twice, ten seconds after the one before.
fn written_by(writers: &[&str]) -> Report {
    let mut s = Story::new(1, 100.0);
    for (turn, by) in writers.iter().chain(writers).enumerate() {
        s.patch(
            1.0 + 10.0 * turn as f64,
            by,
            &widget(&(turn % writers.len()).to_string()),
            json!({"spec": {"size": 10 + turn}}),
        );
    }
    s.with_audit().report()
}

#[test]
fn the_managers_of_one_account_take_its_name_and_their_earlier_counts() {
    assert_eq!(controllers(&written_by(&["acme-issuer/acme", "acme-renewer/acme"])), [("acme", 4)]);
}

#[test]
fn a_lone_manager_keeps_its_name() {
    assert_eq!(controllers(&written_by(&["acme-issuer/acme"])), [("acme-issuer", 2)]);
}

#[test]
fn case_and_punctuation_do_not_split_a_name() {
    assert_eq!(controllers(&written_by(&["AcmeOperator/one", "acme-operator/two"])), [("AcmeOperator", 4)]);
}

#[test]
fn the_default_account_and_one_that_workloads_share_merge_nothing() {
    for writers in [["red/default", "blue/default"], ["red/shared/red-5d8f7-x7k2p", "blue/shared/blue-6c9b8-m4q9z"]] {
        assert_eq!(controllers(&written_by(&writers)), [("blue", 2), ("red", 2)]);
    }
}

#[test]
fn a_rule_that_names_a_manager_still_matches_under_its_accounts_name() {
    let mut s = Story::new(1, 100.0).with_audit();
    s.patch(0.5, "acme-renewer/acme", &widget("b"), json!({"spec": {"size": 1}}));
    s.every(0.5, |s, at, _| s.patch(at, "acme-issuer/acme", &widget("a"), json!({"status": {"synced": "$now"}})));
    let culprit = &s.report().findings[0].culprits[0];
    assert_eq!(culprit.to_string(), "acme (acme-issuer)");
    for section in ["ignore", "knownWriters"] {
        let settings =
            serde_json::from_value(json!({section: [{"controller": "acme-issuer", "reason": "known"}]})).unwrap();
        assert_eq!(play(&s, &Play { settings, ..Play::default() }).findings, [], "{section}");
    }
}
