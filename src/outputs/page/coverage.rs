//! What we can and cannot see.

use maud::{Markup, html};

use crate::{
    model::{Report, Source, WatchHealth},
    outputs::words,
};

const SOURCES: [(Source, &str, &str); 4] = [
    (Source::Watch, "Watch", "Every stored write, with its fields and mostly its writer. Never a 409 or an error."),
    (Source::Events, "Events", "The conflicts and errors that controllers choose to report: a lower bound."),
    (Source::Audit, "Audit log", "Every 409 and every write that stores nothing, with the account that sent it."),
    (Source::Logs, "Controller logs", "Failed reconciles and conflicts, by reconciler."),
];

const RESOURCES: [(WatchHealth, &str); 3] =
    [(WatchHealth::Forbidden, "forbidden"), (WatchHealth::Error, "failing"), (WatchHealth::Ok, "watched")];

pub fn section(report: &Report) -> Markup {
    let verdict = report.coverage_verdict();
    let hints = &report.coverage.hints;
    let omissions = words::omissions(report);
    html! {
        section #coverage {
            h2 { "What we can and cannot see" }
            p #coverage-state {
                "Coverage is " b { (verdict.state) }
                @if !verdict.gaps.is_empty() { ": " (verdict.gaps.join("; ")) } "."
            }
            ul .sources { @for (source, name, gives) in SOURCES {
                @let (tone, state) = state(report, source);
                li .card.(tone) { h3 { (name) } " " span .badge { (state) } p { (gives) } }
            } }
            @if !hints.is_empty() || !omissions.is_empty() {
                ul .notes { @for hint in hints { li { (with_flags(hint)) } } @for omission in omissions { li { (omission) } } }
            }
            @for (health, adjective) in RESOURCES {
                (resources(adjective, &words::resources(report, health)))
            }
            (resources("excluded", &report.run.cluster.left_out.excluded_resources))
        }
    }
}

fn resources(adjective: &str, names: &[impl ToString]) -> Markup {
    html! {
        @if !names.is_empty() {
            details id=(adjective) {
                summary { (words::count(names.len(), "resource")) " " (adjective) }
                ul .names { @for name in names { li { code { (name.to_string()) } } } }
            }
        }
    }
}

/// A hint has flags and chart values in backticks. They only change the font: nothing here is offered for copying.
fn with_flags(hint: &str) -> Markup {
    html! { @for (index, piece) in hint.split('`').enumerate() { @if index % 2 == 1 { code { (piece) } } @else { (piece) } } }
}

fn state(report: &Report, source: Source) -> (&'static str, &'static str) {
    let up = report.coverage.sources.iter().find(|health| health.source == source).map(|health| health.up);
    match up.or(report.sources.contains(&source).then_some(true)) {
        Some(true) => ("calm", "up"),
        Some(false) => ("critical", "down"),
        None => ("resolved", "off"),
    }
}
