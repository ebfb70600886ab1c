//! The same object keeps failing, however slowly.
//!
//! The healthy twins are failures that end once a dependency arrives, and the odd failure now and then. So failures
//! must last, and come either close together or in the even or doubling rhythm of a retry. 409s are judged elsewhere.

use crate::{
    engine::{
        attempts::{Attempts, Failures},
        prose,
        rhythm::{self, Run},
        symptom::Symptom,
    },
    model::{Kind, ObjectRef, Source, Thresholds, Time},
};

const MIN_FAILURES: usize = 5;
const DENSE_GAP_SECONDS: f64 = 60.0;

/// After 25 Events about an object, client-go's recorder sends one every five minutes. The finding must outlast that.
pub const EVENT_GAP_SECONDS: f64 = 100.0;

/// How far apart the failures that are kept must be, for a ring of them to span the threshold.
pub fn spacing(thresholds: &Thresholds) -> f64 {
    thresholds.failing_seconds / 12.0
}

pub fn detect(object: &ObjectRef, attempts: &Attempts, is_ongoing: bool, thresholds: &Thresholds) -> Option<Symptom> {
    let failing = attempts.failures.iter().filter(|failures| is_ongoing || is_retrying(&failures.times, thresholds));
    let failures = failing.max_by_key(|failures| failures.last)?;
    let Failures { source, count, first, last, code, .. } = *failures;
    let name = prose::parties(&attempts.parties());
    let (deed, note, step) = match (source, code) {
        (Source::Audit, Some(code)) => (
            format!("keeps sending a write that is refused with {code}"),
            format!("refused with {code}"),
            match code {
                403 => {
                    format!("Check the RBAC of {name}, quotas and admission policies; its log has the refusal's text.")
                }
                422 | 400 => format!(
                    "The write is invalid, often because a field is immutable; the log of {name} names the field."
                ),
                _ => format!("An admission webhook may be failing; the log of {name} has the refusal's text."),
            },
        ),
        (Source::Events, _) => (
            "keeps raising Warning Events about the object".into(),
            "Warning Event".into(),
            format!("Read the Events with {}, and fix what they name.", prose::kubectl("describe", object, "")),
        ),
        _ => (
            "keeps failing to reconcile the object".into(),
            "reconcile failed".into(),
            format!("Read the error in the log of {name}, and fix what it names."),
        ),
    };
    let least_gap = if source == Source::Events { EVENT_GAP_SECONDS } else { 0.0 };
    let latest = &failures.times[failures.times.len().saturating_sub(10)..];
    let run = Run::between(first, last, count.try_into().unwrap_or(u32::MAX));
    Some(Symptom {
        gap: rhythm::recent_gap(&failures.times).max(failures.silence).max(least_gap),
        writes_per_second: if source == Source::Audit { run.per_second() } else { 0.0 },
        source,
        deed: format!("{name} {deed}"),
        unit: "time",
        advice: format!(
            "{step} Until then the object does not reach the state asked for. For the author: put an error that retrying \
             cannot cure in a condition and stop (reconcile.TerminalError), and back off on the others."
        ),
        evidence: latest.iter().map(|time| attempts.write(object, *time, note.clone())).collect(),
        ..Symptom::new(Kind::ErrorLoop, object, attempts.parties(), run)
    })
}

fn is_retrying(times: &[Time], thresholds: &Thresholds) -> bool {
    let gaps: Vec<f64> = rhythm::gaps(times).rev().collect();
    let lasts = |steps: usize, least: usize| {
        steps + 1 >= least && gaps[..steps].iter().sum::<f64>() >= thresholds.failing_seconds
    };
    let in_rhythm =
        |fits: fn(f64) -> bool| gaps.len().min(1 + gaps.windows(2).take_while(|pair| fits(pair[0] / pair[1])).count());
    // Failures at random fall into a rhythm by chance, so the looser it is, the longer it must hold.
    lasts(gaps.iter().take_while(|gap| **gap <= DENSE_GAP_SECONDS).count(), MIN_FAILURES)
        || lasts(in_rhythm(|ratio| (0.9..1.1).contains(&ratio) || (1.8..2.2).contains(&ratio)), MIN_FAILURES)
        || lasts(in_rhythm(|ratio| (0.6..2.8).contains(&ratio)), MIN_FAILURES + 3)
}
