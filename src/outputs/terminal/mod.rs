//! Reports, writes and verdicts as text for people.

mod activity;
mod explain;
mod finding;
mod screen;
mod table;

use anstyle::{AnsiColor, Style};

use super::{
    headline::{self, Tone},
    words,
};
use crate::model::{CoverageState, Report, Severity, WatchHealth};
pub use explain::{verdict, write};
pub use screen::Screen;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// Names shown of a longer list. JSON has them all.
const MAX_NAMED: usize = 8;

fn style(tone: Tone) -> Style {
    let colour = match tone {
        Tone::Calm => AnsiColor::Green,
        Tone::Found(Severity::Info) => AnsiColor::Cyan,
        Tone::Doubtful | Tone::Found(Severity::Warning) => AnsiColor::Yellow,
        Tone::Found(Severity::Critical) => AnsiColor::Red,
    };
    colour.on_default().bold()
}

/// Ends with the verdict, which is what stays on the screen.
pub fn report(mut screen: Screen, report: &Report) -> String {
    let incidents: Vec<_> = words::incidents(report).collect();
    for each in &incidents {
        finding::in_full(&mut screen, each, report);
    }
    activity::busiest(&mut screen, report);
    table::controllers(&mut screen, &report.controllers);
    not_seen(&mut screen, report);
    finding::recap(&mut screen, &incidents);
    let headline = headline::headline(report);
    screen.paragraph((PLAIN, ""), (style(headline.tone), &format!("{}.", headline.verdict)));
    screen.paragraph((DIM, "Seen: "), (PLAIN, &format!("{}.", headline::scope(report))));
    let coverage = report.coverage_verdict();
    if coverage.state != CoverageState::Full {
        screen.paragraph((DIM, "Coverage: "), (PLAIN, &format!("{}: {}.", coverage.state, coverage.gaps.join("; "))));
    }
    screen.finish()
}

fn some(names: Vec<String>) -> String {
    words::some(names, MAX_NAMED)
}

fn not_seen(screen: &mut Screen, report: &Report) {
    let mut notes = Vec::new();
    for (label, state) in [("Forbidden", WatchHealth::Forbidden), ("Failing", WatchHealth::Error)] {
        let names = words::resources(report, state);
        if !names.is_empty() {
            notes.push(format!("{label}: {}", some(names)));
        }
    }
    notes.extend(report.coverage.hints.iter().cloned());
    notes.extend(words::omissions(report));
    if !notes.is_empty() {
        screen.line(&[(BOLD, "NOT SEEN")]);
        notes.iter().for_each(|note| screen.paragraph((DIM, "- "), (PLAIN, note)));
        screen.blank();
    }
}

#[cfg(test)]
mod tests {
    use unicode_width::UnicodeWidthStr;

    use super::*;
    use crate::{
        model::{ControllerRow, Finding},
        outputs::{examples, printable},
    };

    #[test]
    fn a_report_gives_findings_then_activities_then_controllers_then_coverage() {
        let expected = "\
CRITICAL    field_fight (rivals)  deployments.apps shop/web
            argocd-controller sets 2 and the autoscaler sets 5: 19 round trips
            in 5 min.
  Fields    .spec.replicas
  Culprits  argocd-controller, kube-controller-manager (hpa)
  Victims   kube-scheduler
  Cost      one request every 8 s, about 1.5 MB an hour into etcd, 36 pods
            destroyed
  Writes    04:03:50  argocd-controller  5 -> 2
            04:04:05  kube-controller-manager  2 -> 5
  Seen      for 4 min from 2026-03-01 04:00:03 UTC; id 5c1e9a07d2b4f681
  Do now    Run `kubectl -n shop get hpa` and remove spec.replicas from the
            manifest.
  Code fix  Leave it unset.

BUSIEST ACTIVITIES
healthy     grant-broker rewrites .status.message of grants shop/* (40 objects)
            timer: Each is written every 8 s, as .spec.interval asks.
            Cost: 5.0 requests a second, about 22 MB an hour into etcd.

CONTROLLER         BUMPS  STORED   CONFLICTS        ERRORS
argocd-controller  1,900  5.9 MB  3 (events)  not measured

NOT SEEN
- Forbidden: widgets.example.org
- Add example.org to `rbac.apiGroups`.

1 finding: 1 critical.
Seen: 5 min of watch, events; 1 resource watched, 1 not watched; left out:
      Secrets.
";
        assert_eq!(report(Screen::new(80, false), &examples::report()), expected);
    }

    #[test]
    fn hostile_names_fit_any_width_and_control_nothing() {
        let name = "\u{1b}]0;x\u{7}\u{202e}制御\n".repeat(12);
        let mut hostile = examples::report();
        hostile.controllers[0].controller = name.as_str().into();
        hostile.findings[0].object.name = name.as_str().into();
        hostile.findings[0].controller = name.as_str().into();
        hostile.findings[0].advice_parts.now = format!("`kubectl get {name}`");
        hostile.findings[0].commands = vec![format!("kubectl get {name}")];
        hostile.activities[0].party.controller = name.as_str().into();
        hostile.activities[0].explanation = name.clone();
        hostile.findings[0].summary = name;
        hostile.findings.push(hostile.findings[0].clone());
        for width in 30..130 {
            for line in report(Screen::new(width, false), &hostile).lines() {
                assert!(line.width() <= width && printable(line) == line, "{width}: {line:?}");
            }
        }
    }

    #[test]
    fn several_findings_are_listed_again_above_the_verdict() {
        let text =
            report(Screen::new(80, false), &Report { findings: vec![examples::fight(); 12], ..examples::report() });
        let end =
            "CRITICAL  argocd-controller  field_fight on deployments.apps shop/web\nand 4 more, above\n\n12 findings";
        assert!(text.contains(end), "{text}");
    }

    #[test]
    fn a_superseded_finding_is_a_line_of_its_successor() {
        let findings = vec![examples::fight(), examples::superseded()];
        let text = report(Screen::new(80, false), &Report { findings, ..examples::report() });
        assert!(text.contains("  Replaces  hot_loop 0123456789abcdef\n") && text.matches("Culprits").count() == 1);
    }

    #[test]
    fn severity_has_a_colour() {
        assert!(report(Screen::new(80, true), &examples::report()).starts_with("\u{1b}[1m\u{1b}[31mCRITICAL"));
    }

    #[test]
    fn a_gap_in_coverage_is_told_beside_findings_too() {
        let text = report(Screen::new(80, false), &Report { until: Some(examples::at(7.0)), ..examples::report() });
        assert!(text.ends_with("Coverage: partial: only 7 s were watched, and a loop takes 30 s to show.\n"), "{text}");
    }

    #[test]
    fn by_cost_few_large_writes_come_before_many_small_ones() {
        let mut sorted = examples::report();
        let small = sorted.controllers[0].clone();
        let large =
            ControllerRow { controller: "indexer".into(), bumps: Some(90), stored_bytes: Some(27_000_000), ..small };
        sorted.controllers.push(large);
        let mut storm = Finding { severity: Severity::Warning, ..examples::fight() };
        storm.cost.bytes_per_second = 1_200_000;
        sorted.findings.push(storm);
        sorted.sort_by_cost();
        let text = report(Screen::new(80, false), &sorted);
        assert!(text.starts_with("WARNING") && text.contains("ERRORS\nindexer "), "{text}");
    }
}
