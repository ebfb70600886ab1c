//! A finding's last writes: a column for each, a lane for each writer, and a row of values for each field.
//!
//! A rival answers within milliseconds and then nothing happens for minutes, so a true scale would draw the two writes
//! on top of each other. The columns are evenly spaced instead, and a ruler above them shows the true rhythm.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::layout::scrolling;
use crate::{
    model::{Change, FieldPath, Finding, Party, Time, Write},
    outputs::words,
};

/// The last so many writes fit a laptop's screen. The list below the timeline has them all.
const COLUMNS: usize = 12;

const FIELD_ROWS: usize = 4;

/// As in the style sheet.
const LANE_PIXELS: usize = 48;
const COLOURS: usize = 4;

pub fn figure(finding: &Finding) -> Markup {
    let writes = &finding.evidence[finding.evidence.len().saturating_sub(COLUMNS)..];
    let mut writers = distinct(writes.iter().map(|write| &write.writer));
    writers.sort_by_key(|writer| role(finding, writer) != Some("culprit"));
    let table = html! {
        table .timeline {
            colgroup { col .label; col .spread[writes.len() < COLUMNS / 2] span=(writes.len()); }
            tbody {
                tr { th scope="row" .muted { "To scale, UTC" } td colspan=(writes.len()) { (ruler(writes)) } }
                tr .gaps { th scope="row" .muted { "Time since the write before" } (gaps(writes)) }
                @for (lane, writer) in writers.iter().enumerate() { tr .lane {
                    th scope="row" title=(writer) { div { (writer.controller) } small { (caption(finding, writer)) } }
                    @if lane == 0 { td colspan=(writes.len()) rowspan=(writers.len()) { (lanes(writes, &writers)) } }
                } }
                @if writes.iter().any(|write| !words::is_plain_edit(write)) {
                    tr .outcomes { th scope="row" .muted { "Outcome" } @for write in writes { td { @if !words::is_plain_edit(write) { (words::outcome(write)) } } } }
                }
                @for field in fields(finding, writes) {
                    tr .values { th scope="row" { code { (breakable(field)) } } (values(field, writes)) }
                }
            }
        }
    };
    html! { (scrolling("The last writes, oldest first", table)) (legend()) }
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Changed,
    Created,
    Deleted,
    NotStored,
}

impl Mark {
    fn of(write: &Write) -> Self {
        match write.change {
            Some(Change::Created) => Self::Created,
            Some(Change::Deleted) => Self::Deleted,
            None if stored_nothing(write) => Self::NotStored,
            _ => Self::Changed,
        }
    }

    /// Around the origin.
    fn shape(self) -> Markup {
        html! {
            g .unstored[self == Self::NotStored] {
                circle r="8" {}
                @match self {
                    Self::Changed => {},
                    Self::Created => path d="M-4 0H4M0-4V4" {},
                    Self::Deleted => path d="M-4 0H4" {},
                    Self::NotStored => path d="M-3-3L3 3M3-3L-3 3" {},
                }
            }
        }
    }
}

fn legend() -> Markup {
    let marks = [
        (Mark::Changed, "written"),
        (Mark::Created, "created"),
        (Mark::Deleted, "deleted"),
        (Mark::NotStored, "refused, failed or stored nothing"),
    ];
    html! {
        ul .legend aria-label="Legend" {
            @for (mark, meaning) in marks {
                li { svg .mark viewBox="-9 -9 18 18" aria-hidden="true" { (mark.shape()) } (meaning) }
            }
            li { span .value data-colour="0" { "A" } "a value that comes back keeps its colour; letters stand for private values" }
            li { "Columns are evenly spaced. The ruler has the true times." }
        }
    }
}

/// Sorted, so that lanes and colours hold still as the writes move on.
fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<BTreeSet<_>>().into_iter().collect()
}

fn role(finding: &Finding, writer: &Party) -> Option<&'static str> {
    let roles = [(&finding.culprits, "culprit"), (&finding.victims, "victim")];
    let role_of = |party: &Party| roles.iter().find(|(parties, _)| parties.contains(party)).map(|(_, role)| *role);
    role_of(writer).or_else(|| role_of(&writer.controller.clone().into()))
}

fn caption(finding: &Finding, writer: &Party) -> String {
    role(finding, writer).into_iter().chain(writer.reconciler.as_deref()).collect::<Vec<_>>().join(" · ")
}

/// A path that wraps between its parts rather than within one.
fn breakable(field: &str) -> Markup {
    html! { @for part in field.split_inclusive(['.', '[', '/']) { (part) wbr; } }
}

/// A request that the audit log shows as merely accepted carries no change either.
fn stored_nothing(write: &Write) -> bool {
    write.change.is_none() && write.note.as_deref() != Some("accepted")
}

/// The middle of a column.
fn column(index: usize, writes: &[Write]) -> String {
    format!("{:.2}%", 100.0 * (index as f64 + 0.5) / writes.len() as f64)
}

fn ruler(writes: &[Write]) -> Markup {
    let times = || writes.iter().map(|write| write.time);
    let (first, last) = (times().min().unwrap_or_default(), times().max().unwrap_or_default());
    let span = last.seconds_since(first);
    let place = |time: Time| {
        let share = if span > 0.0 { time.seconds_since(first) / span } else { 0.5 };
        format!("{:.2}%", 2.0 + 96.0 * share)
    };
    html! {
        svg .ruler height="56" role="img" aria-label={ "From " (words::moment(first)) " to " (words::moment(last)) } {
            text x="2%" y="18" { (words::time(first, "%T")) }
            text x="98%" y="18" text-anchor="end" { (words::time(last, "%T")) }
            line x1="2%" x2="98%" y1="30" y2="30" {}
            @for (index, write) in writes.iter().enumerate() {
                @let x = place(write.time);
                line x1=(x) y1="30" x2=(column(index, writes)) y2="56" {}
                line .tick x1=(x) x2=(x) y1="25" y2="33" {}
            }
        }
    }
}

fn gaps(writes: &[Write]) -> Markup {
    html! { td {} @for pair in writes.windows(2) { td { "+" (gap(pair[1].time.seconds_since(pair[0].time))) } } }
}

fn gap(seconds: f64) -> String {
    match seconds {
        ..0.9995 => format!("{:.0} ms", seconds.max(0.0) * 1000.0),
        ..9.95 => format!("{seconds:.1} s"),
        _ => words::duration(seconds),
    }
}

fn lanes(writes: &[Write], writers: &[&Party]) -> Markup {
    let middle = |lane: usize| lane * LANE_PIXELS + LANE_PIXELS / 2;
    let y = |write: &Write| middle(writers.iter().position(|writer| **writer == write.writer).unwrap_or(0));
    let order = words::list(writes.iter().map(|write| write.writer.to_string()));
    html! {
        svg .lanes height=(writers.len() * LANE_PIXELS) role="img" aria-label={ "Written in turn by " (order) } {
            @for lane in 0..writers.len() { line .track x1="0" x2="100%" y1=(middle(lane)) y2=(middle(lane)) {} }
            @for (index, pair) in writes.windows(2).enumerate() {
                line x1=(column(index, writes)) y1=(y(&pair[0])) x2=(column(index + 1, writes)) y2=(y(&pair[1])) {}
            }
            @for (index, write) in writes.iter().enumerate() {
                svg .mark x=(column(index, writes)) y=(y(write)) {
                    title { (words::time(write.time, "%T%.3f ")) (write.writer) "\n" (words::details(write).join("\n")) }
                    (Mark::of(write).shape())
                }
            }
        }
    }
}

/// Those that the writes touch, the finding's own first.
fn fields<'a>(finding: &Finding, writes: &'a [Write]) -> Vec<&'a FieldPath> {
    let mut fields = distinct(writes.iter().flat_map(|write| &write.fields).map(|edit| &edit.field));
    fields.sort_by_key(|field| finding.fields.iter().position(|own| own == *field).unwrap_or(usize::MAX));
    fields.truncate(FIELD_ROWS);
    fields
}

/// A value that comes back keeps its colour. Where none comes back, there is no flip to show, and so no colour.
fn values(field: &FieldPath, writes: &[Write]) -> Markup {
    let edits = || writes.iter().map(|write| write.fields.iter().find(|edit| edit.field == *field));
    let written = || edits().flatten().filter_map(|edit| edit.to.as_deref());
    let recurring = distinct(written().filter(|value| written().filter(|other| other == value).count() > 1));
    let colour = |value| recurring.iter().position(|each| *each == value).filter(|index| *index < COLOURS);
    html! {
        @for edit in edits() { td { @if let Some(edit) = edit {
            @match (&edit.from, edit.to.as_deref()) {
                (_, Some(value)) => span .value data-colour=[colour(value)] title=(words::edit(edit)) { (short(value)) },
                (Some(_), None) => span .value.absent { "removed" },
                (None, None) => span .value { "changed" },
            }
        } } }
    }
}

/// Of a timestamp, the time of day is what moves.
fn short(value: &str) -> String {
    Time::parse(value).map_or_else(|| value.into(), |time| words::time(time, "%T"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outputs::examples;

    fn values_row(finding: &Finding) -> String {
        values(&finding.fields[0], &finding.evidence).into_string()
    }

    fn colours(values: [&str; 4]) -> Vec<Option<char>> {
        let mut fight = examples::fight();
        fight.evidence.iter_mut().zip(values).for_each(|(write, value)| write.fields[0].to = Some(value.into()));
        let html = values_row(&fight);
        html.split("class=\"value\" ").skip(1).map(|rest| rest.strip_prefix("data-colour=\"")?.chars().next()).collect()
    }

    #[test]
    fn only_a_value_that_comes_back_has_a_colour() {
        assert_eq!(colours(["B", "A", "B", "A"]), [Some('1'), Some('0'), Some('1'), Some('0')]);
        assert_eq!(colours(["A", "B", "C", "D"]), [None; 4]);
    }

    #[test]
    fn a_writer_keeps_its_lane_as_the_writes_move_on() {
        let mut fight = examples::fight();
        fight.evidence.remove(0);
        let html = figure(&fight).into_string();
        let lanes: Vec<_> = html.split("<tr class=\"lane\">").skip(1).collect();
        assert!(lanes.len() == 2 && lanes[0].contains("<div>argocd-controller") && lanes[1].contains("culprit · hpa"));
    }

    #[test]
    fn only_a_refused_write_is_crossed_out() {
        let mut fight = examples::fight();
        for (write, note) in fight.evidence.iter_mut().zip(["409 stale", "accepted"]) {
            (write.change, write.note) = (None, Some(note.into()));
        }
        let crossed_out: Vec<_> = fight.evidence.iter().map(|write| Mark::of(write) == Mark::NotStored).collect();
        assert_eq!(crossed_out, [true, false, false, false]);
    }

    #[test]
    fn a_single_write_has_a_place_on_the_ruler() {
        let mut fight = examples::fight();
        fight.evidence.truncate(1);
        assert!(figure(&fight).into_string().contains("x1=\"50.00%\" y1=\"30\" x2=\"50.00%\""));
    }
}
