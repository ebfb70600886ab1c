//! The state of things in a line. "Nothing wrong" takes full coverage, and no activity that is left unexplained.

use super::words::{self, count, duration, list, number};
use crate::model::{ActivityVerdict, CoverageState, Report, Severity, Source, WatchHealth};

/// An activity this busy could be a loop, so nobody is reassured before it has been judged.
const BUSY_REQUESTS_PER_SECOND: f64 = 1.0;

#[derive(Debug, PartialEq)]
pub struct Headline {
    pub tone: Tone,
    pub verdict: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Calm,
    /// Silence proves nothing.
    Doubtful,
    Found(Severity),
}

pub fn headline(report: &Report) -> Headline {
    let tally = tally(report);
    let active = report.findings.iter().filter(|finding| finding.active);
    if let Some(worst) = active.map(|finding| finding.severity).max().filter(|worst| *worst >= Severity::Warning) {
        let verdict = format!("{}: {tally}", count(words::incidents(report).count(), "finding"));
        return Headline { tone: Tone::Found(worst), verdict };
    }
    if let Some(verdict) = doubt(report) {
        return Headline { tone: Tone::Doubtful, verdict };
    }
    let verdict = if tally.is_empty() { "Nothing wrong".into() } else { format!("Nothing wrong now ({tally})") };
    Headline { tone: Tone::Calm, verdict }
}

/// Such as "1 critical, 2 resolved".
fn tally(report: &Report) -> String {
    let mut parts = Vec::new();
    for state in words::STATES {
        let findings = report.findings.iter().filter(|finding| words::state(finding) == state).count();
        if findings > 0 {
            parts.push(format!("{} {state}", number(findings as u64)));
        }
    }
    list(parts)
}

fn doubt(report: &Report) -> Option<String> {
    let coverage = report.coverage_verdict();
    if coverage.state == CoverageState::Blind {
        let is_starting = !report.run.waiting_for.is_empty() && report.run.ready_since.is_none();
        return Some(format!("Cannot tell{}: {}", if is_starting { " yet" } else { "" }, list(coverage.gaps)));
    }
    let mut suspect = 0;
    let mut unjudged = 0;
    for activity in &report.activities {
        match activity.verdict {
            ActivityVerdict::Suspect => suspect += 1,
            ActivityVerdict::TooEarly if activity.cost.requests_per_second >= BUSY_REQUESTS_PER_SECOND => unjudged += 1,
            _ => {}
        }
    }
    let doubt = if suspect > 0 {
        format!("{} suspect", activities_are(suspect))
    } else if let Some(gap) = coverage.gaps.into_iter().next() {
        gap
    } else if unjudged > 0 {
        format!("{} busy and too new to judge", activities_are(unjudged))
    } else {
        return None;
    };
    Some(format!("No warnings, but {doubt}"))
}

fn activities_are(amount: u64) -> String {
    if amount == 1 { "1 activity is".into() } else { format!("{} activities are", number(amount)) }
}

/// How far the verdict reaches.
pub fn scope(report: &Report) -> String {
    let mut parts = Vec::new();
    match report.since.zip(report.until) {
        Some((since, until)) if !report.sources.is_empty() => {
            let sources = list(report.sources.iter().map(ToString::to_string));
            parts.push(format!("{} of {sources}", duration(until.seconds_since(since))));
        }
        Some(_) if report.run.is_from_files => parts.push("saved objects at one moment".into()),
        _ => return "no input so far".into(),
    }
    let watched = count(report.count_resources(WatchHealth::Ok), "resource");
    match report.coverage.resources_not_watched {
        0 if report.coverage.resources.is_empty() => {}
        0 => parts.push(format!("{watched} watched")),
        not => parts.push(format!("{watched} watched, {} not watched", number(not as u64))),
    }
    // Files do not say what else a cluster has.
    if report.run.is_from_files {
        parts.push("only what the input holds".into());
    }
    let left_out = list(report.run.cluster.left_out.names());
    if !left_out.is_empty() {
        parts.push(format!("left out: {left_out}"));
    }
    let down = list(Source::ALL.iter().filter(|source| report.is_down(**source)).map(ToString::to_string));
    if !down.is_empty() {
        parts.push(format!("down: {down}"));
    }
    parts.join("; ")
}

#[cfg(test)]
mod tests {
    use super::{super::examples, *};
    use crate::model::Activity;

    fn verdict_beside(activity: Activity) -> String {
        headline(&Report { activities: vec![activity], ..examples::calm() }).verdict
    }

    #[test]
    fn a_calm_verdict_says_what_is_not_watched() {
        assert_eq!(headline(&examples::calm()), Headline { tone: Tone::Calm, verdict: "Nothing wrong".into() });
        let expected = "5 min of watch, events; 1 resource watched, 1 not watched; left out: Secrets";
        assert_eq!(scope(&examples::calm()), expected);
    }

    #[test]
    fn silence_is_not_calm_without_full_coverage() {
        let mut starting = examples::calm();
        starting.run.waiting_for = vec!["discovery".into()];
        assert_eq!(headline(&starting).verdict, "Cannot tell yet: waiting for discovery");
        let young = Report { until: Some(examples::at(7.0)), ..examples::calm() };
        assert_eq!(headline(&young).verdict, "No warnings, but only 7 s were watched, and a loop takes 30 s to show");
        assert_eq!(headline(&Report::default()).tone, Tone::Doubtful);
    }

    #[test]
    fn silence_is_not_calm_beside_an_activity_that_nothing_explains() {
        let suspect = Activity { verdict: ActivityVerdict::Suspect, ..examples::timer() };
        assert_eq!(verdict_beside(suspect), "No warnings, but 1 activity is suspect");
        let mut new = Activity { verdict: ActivityVerdict::TooEarly, ..examples::timer() };
        assert_eq!(verdict_beside(new.clone()), "No warnings, but 1 activity is busy and too new to judge");
        new.cost.requests_per_second = 0.1;
        assert_eq!(verdict_beside(new), "Nothing wrong");
    }

    #[test]
    fn a_superseded_finding_is_not_counted_as_resolved() {
        let mut report = examples::report();
        report.findings.push(examples::superseded());
        assert_eq!(headline(&report).verdict, "1 finding: 1 critical");
    }
}
