//! State stays within its bounds, and nothing panics, on any stream.

use serde_json::{Value, json};

use super::{
    faults,
    server::{Play, feed},
    story::*,
};
use crate::{
    engine::Engine,
    model::{
        limits::{FINDINGS, SERIES},
        *,
    },
};

fn any_value(random: &mut fastrand::Rng, depth: u8) -> Value {
    let keys = [
        "spec",
        "status",
        "conditions",
        "type",
        "name",
        "count",
        "holderIdentity",
        "renewTime",
        "phase",
        "data",
        "message",
    ];
    match random.u8(..if depth == 0 { 6 } else { 9 }) {
        0 => Value::Null,
        1 => random.i64(-2..4).into(),
        2 => (random.f64() * 1e300).into(),
        3 => random.choice(["True", "False", "Failed", "Warning", "$now", "", "é 1 of 2", STALE]).unwrap().into(),
        4 | 5 => random.bool().into(),
        6 => (0..random.u8(..4)).map(|_| any_value(random, depth - 1)).collect(),
        _ => (0..random.u8(..4)).map(|_| (random.choice(keys).unwrap(), any_value(random, depth - 1))).collect(),
    }
}

#[test]
fn a_random_stream_keeps_the_reports_promises() {
    for seed in 0..6 {
        let mut s = Story::new(seed, 400.0);
        let resources = ["pods", "events", "nodes", "configmaps", "leases.coordination.k8s.io", "widgets.acme.example"];
        let mut exists = std::collections::BTreeSet::new();
        s.every(0.1, |s, at, _| {
            let target = object(s.random.choice(resources).unwrap(), &s.random.u8(..2).to_string());
            let value = any_value(&mut s.random, 3);
            // A list keeps the merge patch from descending into what may be no map.
            let body = json!({s.random.choice(["spec", "status"]).unwrap(): {s.random.choice(["conditions", "phase", "renewTime"]).unwrap(): [value]}});
            let deed = match s.random.u8(..12) {
                _ if exists.insert(target.clone()) => Deed::Create(body),
                0 if exists.remove(&target) => Deed::Delete,
                1 => conflict(ConflictReason::Stale, 1),
                2 => refusal(422),
                3 => Deed::Log { failed: true, text: STALE },
                _ => Deed::Patch(body),
            };
            let by = s.random.choice(["red-op", "blue-op", "manager", KCM]).unwrap();
            s.step(at, by, &target, deed);
        });
        let play =
            Play { audit_delay: Some(seed as f64 * 10.0), gaps: Vec::from([100.0..130.0; 1]), ..Play::default() };
        feed(&mut Engine::new(Settings::default(), seed), &s, &play, |engine, _| {
            let findings = engine.report().findings;
            let ids: std::collections::BTreeSet<_> = findings.iter().map(|finding| &finding.id).collect();
            assert_eq!(ids.len(), findings.len());
            for finding in &findings {
                assert!(finding.first_seen <= finding.detected_at.min(finding.last_seen), "{finding:#?}");
                assert!(!finding.culprits.is_empty() && finding.fields.len() <= 12 && finding.evidence.len() <= 30);
                assert!(finding.superseded_by.as_ref().is_none_or(|id| ids.contains(id) && !finding.active));
            }
        });
    }
}

#[test]
fn series_fold_into_other_past_their_cap_and_no_bump_is_lost() {
    let mut s = Story::new(1, 10.0);
    let writers = SERIES + 500;
    for n in 0..writers {
        s.step(1.0, &format!("writer-{n}"), &widget(&n.to_string()), Deed::Create(json!({"spec": {"n": n}})));
    }
    let Report { counters, controllers, .. } = s.report();
    assert_eq!(
        (counters.bumps.len(), counters.series_dropped),
        (SERIES + 1, 2 * 500),
        "bumps and bytes have a cap each"
    );
    assert_eq!(counters.bumps.iter().map(|(_, count)| count).sum::<u64>(), writers as u64);
    assert!(
        controllers.len() <= 5_000
            && counters.evictions.iter().any(|(table, count)| *table == "controllers" && *count > 0)
    );
}

#[test]
fn findings_past_their_cap_are_counted_and_told_of() {
    let mut s = Story::new(1, 20.0);
    for n in 0..FINDINGS + 7 {
        s.exists(&format!("writer-{n}"), &widget(&n.to_string()), condition("Ready", "False", "Failed", STALE));
    }
    let report = s.report();
    assert_eq!(report.findings.len(), FINDINGS);
    assert!(report.coverage.hints.iter().any(|hint| hint.starts_with("7 more faults")));
}

#[test]
fn days_after_the_faults_only_their_findings_remain() {
    for (name, story) in faults::ALL {
        let mut engine = Engine::new(Settings::default(), 1);
        feed(&mut engine, &story(1).with_audit(), &Play::default(), |_, _| {});
        engine.observe(Observation::Watch(WatchEvent {
            time: engine.state.now,
            resource: "pods".into(),
            state: WatchState::Gone,
        }));
        (1..=30).for_each(|_| engine.tick(engine.state.now.plus_seconds(3600.0)));
        let held = engine.state.histories.table.len()
            + engine.state.attempts.0.len()
            + engine.state.dependents.0.len()
            + engine.state.recreations.lineages.len()
            + engine.state.backlogs.families.len();
        assert_eq!((held, engine.report().counters.bumps.len()), (0, 0), "{name}");
    }
}
