//! Findings as a list of cards, by severity.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::{
    layout::{Layout, badge, party},
    runbooks,
};
use crate::{
    model::{Finding, Report},
    outputs::words,
};

/// Of the culprits. The rest are counted.
const MAX_NAMED: usize = 4;

pub fn list(layout: &Layout, findings: &[&Finding], report: &Report) -> Markup {
    html! {
        @for state in words::STATES {
            @let mut group = findings.iter().filter(|finding| words::state(finding) == state).peekable();
            @if group.peek().is_some() {
                ul id=(state) .findings.(state) aria-label=(state) { @for each in group { (row(layout, each, report)) } }
            }
        }
    }
}

fn row(layout: &Layout, finding: &Finding, report: &Report) -> Markup {
    let more = finding.culprits.len().saturating_sub(MAX_NAMED);
    html! {
        li id=(finding.id) .card data-keywords=(keywords(finding, report)) {
            (badge(finding)) " "
            h3 {
                a href=(layout.finding_url(&finding.id)) { (words::title(finding.kind)) " " code { (words::subject(finding)) } }
            } " "
            span .age { (age(finding, report)) } " "
            p { (finding.summary) } " "
            p .blame {
                @for culprit in finding.culprits.iter().take(MAX_NAMED) { (party(culprit)) " " }
                @if more > 0 { "and " (more) " more " }
                @if let Some(field) = finding.fields.first() { code { (field) } " " }
                span .cost { (finding.cost.in_words()) }
            }
        }
    }
}

/// The filter also finds a finding by what its row does not show, and by what an older alert called it.
fn keywords(finding: &Finding, report: &Report) -> String {
    let mut keywords = BTreeSet::new();
    for each in std::iter::once(finding).chain(words::predecessors(finding, report)) {
        keywords.extend([each.id.clone(), words::diagnosis(each), runbooks::name(each.kind), each.reason.into()]);
    }
    keywords.insert(finding.controller.to_string());
    keywords.extend(finding.culprits.iter().chain(&finding.victims).map(ToString::to_string));
    keywords.extend(finding.fields.iter().map(ToString::to_string));
    keywords.extend(finding.namespaces.iter().map(ToString::to_string));
    keywords.extend(finding.examples.iter().chain(&finding.members).map(words::object_name));
    keywords.into_iter().collect::<Vec<_>>().join(" ")
}

fn age(finding: &Finding, report: &Report) -> String {
    let now = report.until.unwrap_or(finding.last_seen);
    if finding.active {
        format!("for {}", words::duration(now.seconds_since(finding.running_since)))
    } else {
        format!("{} ago", words::duration(now.seconds_since(words::last_seen(finding))))
    }
}
