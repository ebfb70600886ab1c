//! `/controllers/NAME`: what one controller is doing, at what rate and cost, and what is wrong with it.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{
    activities, controllers, finding_list,
    layout::{Layout, scrolling},
};
use crate::{
    model::{Finding, Party, Report, amounts},
    outputs::words::{self, NOT_MEASURED},
};

/// Rows of each table, the largest first.
const MAX_ROWS: usize = 50;

/// One line of a table: what was counted, and how often.
struct Row {
    labels: Vec<String>,
    count: u64,
}

/// `None` if nothing is known of that name.
pub fn page(layout: &Layout, name: &str, report: &Report) -> Option<String> {
    let totals = report.controllers.iter().find(|row| &*row.controller == name);
    let own: Vec<_> = report.activities.iter().filter(|activity| &*activity.party.controller == name).collect();
    let findings: Vec<_> = words::incidents(report).filter(|finding| is_party(finding, name)).collect();
    if totals.is_none() && own.is_empty() && findings.is_empty() {
        return None;
    }
    let (tone, standing) = standing(&findings, name);
    let main = html! {
        div #verdict class=(tone) { p .kicker { "Controller" } h1 { (name) } p .summary { (standing) } }
        @if let Some(totals) = totals {
            ul #totals .totals { @for figure in controllers::figures(totals) {
                li .card { span .muted { (figure.label) } " " b { (figure.markup()) } }
            } }
            (controllers::footnote(report))
        }
        @if !findings.is_empty() {
            section #findings { h2 { "Findings" } (finding_list::list(layout, &findings, report)) }
        }
        section #activities { h2 { "Activities" } (activities::list(layout, &own, report)) }
        (section("Stored writes", "write", &["Resource", "What changed", "Stored"], stored_writes(name, report), report))
        (section("Write requests", "request", &["Resource", "Reconciler", "Result"], write_requests(name, report), report))
        (section("Reads", "read", &["Resource", "Verb", "Result"], reads(name, report), report))
        (section("Conflicts", "conflict", &["Resource", "Reconciler", "Reason", "Source"], conflicts(name, report), report))
        (section("Reconcile errors", "error", &["Reconciler", "Source"], errors(name, report), report))
    };
    Some(layout.live(name, main))
}

fn includes(parties: &[Party], name: &str) -> bool {
    parties.iter().any(|party| &*party.controller == name)
}

fn is_party(finding: &Finding, name: &str) -> bool {
    &*finding.controller == name || includes(&finding.culprits, name) || includes(&finding.victims, name)
}

/// The tone, and a sentence on its part in the active findings.
fn standing(findings: &[&Finding], name: &str) -> (&'static str, String) {
    let active = findings.iter().copied().filter(|finding| finding.active);
    let (blamed, others): (Vec<_>, Vec<_>) = active.partition(|finding| includes(&finding.culprits, name));
    let reacting = others.iter().filter(|finding| includes(&finding.victims, name)).count();
    let mut sentence = match blamed.len() {
        0 => "No active finding blames it.".into(),
        findings => format!("At fault in {}.", words::count(findings, "active finding")),
    };
    if reacting > 0 {
        sentence += &format!(" It only reacts in {}.", words::count(reacting, "finding"));
    }
    let worst = blamed.iter().map(|finding| finding.severity).max();
    (worst.map_or("resolved", |severity| severity.as_str()), sentence)
}

fn reconciler(party: &Party) -> String {
    party.reconciler.as_deref().unwrap_or_default().into()
}

fn stored_writes(name: &str, report: &Report) -> Vec<Row> {
    let mut by_resource = BTreeMap::<_, Vec<_>>::new();
    for ((controller, resource, change), count) in &report.counters.bumps {
        if &**controller == name {
            by_resource.entry(resource).or_default().push((change, *count));
        }
    }
    let mut rows = Vec::new();
    for (resource, changes) in by_resource {
        let stored = report.counters.stored_bytes.iter().find(|((who, of), _)| &**who == name && of == resource);
        let stored = stored.map_or(NOT_MEASURED.into(), |(_, bytes)| amounts::bytes(*bytes as f64));
        let what = words::list(changes.iter().map(|(change, count)| format!("{change} {}", words::number(*count))));
        let count = changes.iter().map(|(_, count)| count).sum();
        rows.push(Row { labels: vec![resource.to_string(), what, stored], count });
    }
    rows
}

fn write_requests(name: &str, report: &Report) -> Vec<Row> {
    let mut rows = Vec::new();
    for ((party, resource, result), count) in &report.counters.write_requests {
        if &*party.controller == name {
            rows.push(Row { labels: vec![resource.to_string(), reconciler(party), result.to_string()], count: *count });
        }
    }
    rows
}

fn reads(name: &str, report: &Report) -> Vec<Row> {
    let mut rows = Vec::new();
    for ((controller, resource, verb, result), count) in &report.counters.read_requests {
        if &**controller == name {
            rows.push(Row { labels: vec![resource.to_string(), verb.to_string(), result.to_string()], count: *count });
        }
    }
    rows
}

fn conflicts(name: &str, report: &Report) -> Vec<Row> {
    let mut rows = Vec::new();
    for ((party, resource, reason, source), count) in &report.counters.conflicts {
        if &*party.controller == name {
            let labels = vec![resource.to_string(), reconciler(party), reason.to_string(), source.to_string()];
            rows.push(Row { labels, count: *count });
        }
    }
    rows
}

fn errors(name: &str, report: &Report) -> Vec<Row> {
    let mut rows = Vec::new();
    for ((party, source), count) in &report.counters.reconcile_errors {
        if &*party.controller == name {
            rows.push(Row { labels: vec![reconciler(party), source.to_string()], count: *count });
        }
    }
    rows
}

/// Nothing if nothing was counted: the totals tell 0 from not measured.
fn section(title: &str, noun: &str, headings: &[&str], mut rows: Vec<Row>, report: &Report) -> Markup {
    rows.retain(|row| row.count > 0);
    rows.sort_by_key(|row| std::cmp::Reverse(row.count));
    let seconds = report.since.zip(report.until).map_or(0.0, |(since, until)| until.seconds_since(since));
    let table = html! {
        table .stacked {
            thead { tr { @for heading in headings { th { (heading) } } th .number { "Count" } th .number { "Average since the start" } } }
            tbody { @for row in rows.iter().take(MAX_ROWS) { tr {
                @for (heading, label) in headings.iter().zip(&row.labels) { td data-label=(heading) { (label) } }
                td .number data-label="Count" { (words::number(row.count)) }
                td .number data-label="Average" { (amounts::rate(row.count as f64 / seconds.max(1.0), noun)) }
            } } }
        }
    };
    html! {
        @if !rows.is_empty() {
            section id=(title.to_lowercase().replace(' ', "-")) {
                h2 { (title) }
                (scrolling(title, table))
                @if rows.len() > MAX_ROWS { p .muted { "And " (rows.len() - MAX_ROWS) " more, in the metrics." } }
            }
        }
    }
}
