//! `/findings/ID`: one incident, with all that it takes to act on it and to report it.

use maud::{Markup, html};

use super::{
    bug_report, cause,
    layout::{Layout, badge, copy_button, prose, scrolling},
    runbooks, timeline,
};
use crate::{
    model::{Finding, Party, Report},
    outputs::{advice, words},
};

/// Of the findings that this one has superseded.
const MAX_REPLACED: usize = 5;

pub fn page(layout: &Layout, finding: &Finding, report: &Report) -> String {
    let title = words::title(finding.kind);
    let main = html! {
        div #verdict class=(words::state(finding)) {
            p .kicker { (badge(finding)) " " code { (words::diagnosis(finding)) } }
            h1 { (title) " " code { (words::subject(finding)) } }
            p .summary { (finding.summary) }
            @if let Some(id) = &finding.superseded_by {
                p { "More evidence changed this diagnosis: " a href=(id) { "see the finding that took its place" } "." }
            }
        }
        div #facts .columns { (blame(layout, finding)) (facts(finding, report)) }
        (cause::chain(layout, finding))
        section #timeline { h2 { "Timeline" } (writes(finding)) }
        (what_to_do(layout, finding))
        (cause::objects(finding))
        section #report {
            div .heading { h2 { "Bug report" } (copy_button("markdown", "the bug report")) }
            p .muted { "Markdown for the controller's issue tracker. It holds names and field paths, but no private value." }
            pre #markdown .card role="region" aria-label="The bug report" tabindex="0" { (bug_report::markdown(finding, report)) }
        }
    };
    layout.live(&format!("{title}: {}", words::subject(finding)), main)
}

fn blame(layout: &Layout, finding: &Finding) -> Markup {
    let cost = finding.cost.in_words();
    let parties = |parties: &[Party]| html! { @for each in parties { (layout.party_link(each)) " " } };
    html! {
        dl .card {
            dt { "Culprits" }
            dd #culprits { (parties(&finding.culprits)) @if finding.culprits.is_empty() { span .muted { "not known" } } }
            dt { "Victims" }
            dd #victims {
                (parties(&finding.victims))
                span .muted { @if finding.victims.is_empty() { "none seen" } @else { "only react, and need no repair" } }
            }
            @if !finding.fields.is_empty() {
                dt { "Fields" }
                dd { @for field in &finding.fields { div { code { (field) } } } }
            }
            @if !cost.is_empty() { dt { "Cost" } dd #cost { (cost) } }
            @if !finding.examples.is_empty() {
                dt { "Such as" }
                dd { @for object in &finding.examples { div { code { (words::object_name(object)) } } } }
            }
        }
    }
}

fn facts(finding: &Finding, report: &Report) -> Markup {
    let replaced: Vec<_> = words::predecessors(finding, report).take(MAX_REPLACED).collect();
    html! {
        dl .card {
            dt { "First seen" } dd { (words::moment(finding.first_seen)) }
            dt { "Detected" } dd { (words::moment(finding.detected_at)) }
            @if finding.running_since > finding.detected_at { dt { "Came back" } dd { (words::moment(finding.running_since)) } }
            dt { "Last seen" } dd { (words::moment(words::last_seen(finding))) }
            @if !finding.active { dt { "Was" } dd { (finding.severity) } }
            @if !finding.reason.is_empty() { dt { "Reason" } dd { code { (finding.reason) } } }
            dt { "Id" } dd { code { (finding.id) } }
            @if !replaced.is_empty() {
                dt { "Replaces" }
                dd { @for earlier in replaced { div { a href=(earlier.id) { (words::title(earlier.kind)) } } } }
            }
        }
    }
}

/// The timeline, and the evidence in full, which the timeline has to abbreviate.
fn writes(finding: &Finding) -> Markup {
    let elsewhere = finding.evidence.iter().any(|write| write.object != finding.object);
    let table = html! {
        table .stacked {
            thead { tr { th { "Time (UTC)" } th { "Writer" } @if elsewhere { th { "Object" } } th { "What happened" } } }
            tbody { @for write in &finding.evidence { tr {
                td .time data-label="Time (UTC)" { (words::time(write.time, "%F %T%.3f")) }
                td data-label="Writer" { (write.writer) }
                @if elsewhere { td data-label="Object" { code { (words::object(&write.object)) } } }
                td data-label="What happened" { div { @for detail in words::details(write) { div { code { (detail) } } } } }
            } } }
        }
    };
    let list = scrolling("The writes as a list", table);
    match finding.evidence.len() {
        0 => html! { p .card.empty { "There are no writes to show for this finding." } },
        1 => list,
        _ => html! { (timeline::figure(finding)) details #writes { summary { "As a list" } (list) } },
    }
}

fn what_to_do(layout: &Layout, finding: &Finding) -> Markup {
    let commands = finding.commands.iter().cloned().chain(advice::explain_command(finding));
    let runbook = runbooks::name(finding.kind);
    let fix = advice::for_the_author(finding);
    html! {
        section #advice {
            h2 { "What to do" }
            div .card.advice {
                p { b { @if finding.active { "Now." } @else { "Next time." } } " " (prose(&advice::now(finding))) }
                @for (index, command) in commands.enumerate() {
                    @let id = format!("command-{index}");
                    div .command { code id=(id) { (command) } (copy_button(&id, &command)) }
                }
                @if !fix.is_empty() { p { b { "In the controller's code." } " " (prose(&fix)) } }
                p { "Runbook: " a href={ (layout.root) "runbooks/" (runbook) } { (runbook) } }
            }
        }
    }
}
