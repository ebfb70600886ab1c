//! Activities, each with its verdict, its reason and its cost.

use anstyle::Style;

use super::{BOLD, DIM, PLAIN, Screen, style};
use crate::{
    model::{Activity, ActivityVerdict, Report, Severity},
    outputs::{headline::Tone, words},
};

/// Listed of the costliest activities, and again of the suspect ones. JSON has more.
const MAX_LISTED: usize = 5;

/// As wide as a finding's severity.
const INDENT: &str = "            ";

pub fn busiest(screen: &mut Screen, report: &Report) {
    let listed = words::busiest(report, MAX_LISTED);
    if listed.is_empty() {
        return;
    }
    screen.line(&[(BOLD, "BUSIEST ACTIVITIES")]);
    for activity in &listed {
        entry(screen, activity, &format!("{} {}", activity.party, words::activity(activity)), report);
    }
    let unlisted = report.activities.len() - listed.len();
    if unlisted > 0 {
        screen.line(&[(DIM, &format!("and {} more in -o json", words::number(unlisted as u64)))]);
    }
    screen.blank();
}

/// For `explain`, where the object goes without saying.
pub fn by_field(screen: &mut Screen, activity: &Activity, report: &Report) {
    let title = match activity.fields.as_slice() {
        [] => format!("{} {}", activity.party, words::activity(activity)),
        fields => format!("{}, by {}", words::some(fields, super::MAX_NAMED), activity.party),
    };
    entry(screen, activity, &title, report);
}

fn entry(screen: &mut Screen, activity: &Activity, title: &str, report: &Report) {
    let verdict = format!("{:1$}", words::verdict(activity.verdict), INDENT.len());
    screen.paragraph((verdict_style(activity.verdict), &verdict), (PLAIN, title));
    let mut why = format!("{}: {}", activity.reason, activity.explanation);
    if let Some(finding) = words::finding_of(activity, report) {
        why += &format!(" See {} {}.", finding.kind, finding.id);
    }
    screen.paragraph((PLAIN, INDENT), (PLAIN, &why));
    let cost = activity.cost.in_words();
    if !cost.is_empty() {
        screen.paragraph((PLAIN, INDENT), (DIM, &format!("Cost: {cost}.")));
    }
}

fn verdict_style(verdict: ActivityVerdict) -> Style {
    match verdict {
        ActivityVerdict::TooEarly => DIM,
        ActivityVerdict::Healthy => style(Tone::Calm),
        ActivityVerdict::Suspect => style(Tone::Doubtful),
        ActivityVerdict::Fault => style(Tone::Found(Severity::Critical)),
    }
}
