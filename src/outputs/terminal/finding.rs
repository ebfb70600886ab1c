//! A finding in full, and in a line.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::{BOLD, DIM, MAX_NAMED, PLAIN, Screen, screen::fit, some, style};
use crate::{
    model::{FieldEdit, Finding, Kind, Report, Write},
    outputs::{advice, headline::Tone, words},
};

/// Enough to show a value go and come back. The page and JSON have more.
const WRITES: usize = 2;

fn state(finding: &Finding, width: usize) -> (Style, String) {
    let style = if finding.active { style(Tone::Found(finding.severity)) } else { DIM };
    (style, format!("{:width$}", words::state(finding).to_uppercase()))
}

pub fn in_full(screen: &mut Screen, finding: &Finding, report: &Report) {
    let (style, state) = state(finding, 12);
    screen.paragraph((style, &state), (BOLD, &format!("{}  {}", words::diagnosis(finding), words::subject(finding))));
    screen.paragraph((PLAIN, &" ".repeat(12)), (PLAIN, &finding.summary));
    let lasted = words::duration(words::last_seen(finding).seconds_since(finding.running_since));
    let ending = if finding.active { String::new() } else { format!("; was {}", finding.severity) };
    let replaced = words::predecessors(finding, report).map(|earlier| format!("{} {}", earlier.kind, earlier.id));
    let rows = [
        ("Such as", vec![some(finding.examples.iter().map(words::object_name).collect())]),
        ("Across", vec![namespaces(finding)]),
        ("Fields", vec![some(finding.fields.iter().map(ToString::to_string).collect())]),
        ("Culprits", vec![words::parties(&finding.culprits)]),
        ("Victims", vec![words::parties(&finding.victims)]),
        ("Cost", vec![finding.cost.in_words()]),
        (if finding.kind == Kind::ReadStorm { "Reads" } else { "Writes" }, last_writes(finding)),
        (
            "Seen",
            vec![format!("for {lasted} from {}; id {}{ending}", words::moment(finding.running_since), finding.id)],
        ),
        ("Replaces", vec![some(replaced.collect())]),
        (if finding.active { "Do now" } else { "Next time" }, vec![advice::as_text(&advice::now(finding))]),
        ("Code fix", vec![advice::as_text(&advice::for_the_author(finding))]),
    ];
    for (label, lines) in rows {
        for (index, line) in lines.iter().filter(|line| !line.is_empty()).enumerate() {
            screen.paragraph((DIM, &format!("  {:10}", if index == 0 { label } else { "" })), (PLAIN, line));
        }
    }
    screen.blank();
}

/// Nothing where the finding's title names the only one.
fn namespaces(finding: &Finding) -> String {
    if finding.namespaces.len() < 2 {
        return String::new();
    }
    format!("namespaces {}", words::some(&finding.namespaces, MAX_NAMED))
}

/// Those that changed the finding's first field, if any did.
fn last_writes(finding: &Finding) -> Vec<String> {
    let line = |write: &Write, what: String| {
        let place = if write.object == finding.object { String::new() } else { format!("{}: ", write.object.name) };
        let namesakes = finding.culprits.iter().filter(|culprit| culprit.controller == write.writer.controller);
        let is_named_above = namesakes.eq([&write.writer]);
        let who = if is_named_above { write.writer.controller.to_string() } else { write.writer.to_string() };
        format!("{}  {who}  {place}{what}", words::time(write.time, "%T"))
    };
    let brief = |edit: &FieldEdit| {
        words::values(edit).filter(|_| finding.fields.len() == 1).unwrap_or_else(|| words::edit(edit))
    };
    let edits = finding.evidence.iter().filter_map(|write| {
        let edit = write.fields.iter().find(|edit| finding.fields.first() == Some(&edit.field))?;
        Some(line(write, brief(edit)))
    });
    let mut lines: Vec<_> = edits.collect();
    if lines.is_empty() {
        lines.extend(finding.evidence.iter().map(|write| line(write, some(words::details(write)))));
    }
    lines.split_off(lines.len().saturating_sub(WRITES))
}

/// A line for each, since by the end of a report all but the last have left the screen.
pub fn recap(screen: &mut Screen, findings: &[&Finding]) {
    if findings.len() < 2 {
        return;
    }
    let (listed, rest) = findings.split_at(findings.len().min(MAX_NAMED));
    let column = listed.iter().map(|finding| finding.controller.width()).max().unwrap_or(0).min(screen.width / 3);
    let room = screen.width - column - 12;
    let long = |finding: &Finding| format!("{} on {}", finding.kind, words::subject(finding));
    let has_room = listed.iter().all(|finding| long(finding).width() <= room);
    for finding in listed {
        let short = || format!("{} on {}", finding.kind, words::object_name(&finding.object));
        let what = if has_room { long(finding) } else { short() };
        let (style, state) = state(finding, 10);
        let (who, what) = (fit(&finding.controller, column), fit(&what, what.width().min(room)));
        screen.line(&[(style, &state), (BOLD, &who), (PLAIN, "  "), (PLAIN, &what)]);
    }
    if !rest.is_empty() {
        screen.line(&[(DIM, &format!("and {} more, above", words::number(rest.len() as u64)))]);
    }
    screen.blank();
}
