//! Activities, each with its verdict, its reason and its cost.

use maud::{Markup, html};

use super::layout::Layout;
use crate::{
    model::{Activity, ActivityVerdict, Report},
    outputs::words,
};

/// On the overview: of the costliest activities, and again of the suspect ones.
const MAX_LISTED: usize = 8;

pub fn busiest(layout: &Layout, report: &Report) -> Markup {
    let listed = words::busiest(report, MAX_LISTED);
    html! {
        section #activities {
            h2 { "Busiest activities" }
            (list(layout, &listed, report))
            @if listed.len() < report.activities.len() { p .muted { "Each controller's page has more." } }
        }
    }
}

pub fn list(layout: &Layout, activities: &[&Activity], report: &Report) -> Markup {
    html! {
        @if activities.is_empty() {
            p .card.empty { "No repeating activity to list." }
        } @else {
            ul .card.activities { @for activity in activities { (row(layout, activity, report)) } }
        }
    }
}

fn row(layout: &Layout, activity: &Activity, report: &Report) -> Markup {
    let tone = match activity.verdict {
        ActivityVerdict::TooEarly => "resolved",
        ActivityVerdict::Healthy => "calm",
        ActivityVerdict::Suspect => "warning",
        ActivityVerdict::Fault => "critical",
    };
    html! {
        li class=(tone) {
            span .badge { (words::verdict(activity.verdict)) } " "
            p { (layout.party_link(&activity.party)) " " (words::activity(activity)) } " "
            p .why {
                code { (activity.reason) } " " (activity.explanation)
                @if let Some(finding) = words::finding_of(activity, report) {
                    " See: " a href=(layout.finding_url(&finding.id)) { (words::title(finding.kind)) } "."
                }
            } " "
            p .cost { (activity.cost.in_words()) }
        }
    }
}
