//! Wording that the terminal and the page share.

pub use crate::model::amounts::{count, duration, number, some};
use crate::model::{
    Activity, ActivityAction, ActivityVerdict, ChainStep, Change, FieldEdit, FieldPath, Finding, Kind, ObjectRef,
    Party, Report, Time, WatchHealth, Write,
};

pub const NOT_MEASURED: &str = "not measured";
const SUPERSEDED: &str = "superseded";

/// The states of an incident, in the order in which they are listed.
pub const STATES: [&str; 4] = ["critical", "warning", "info", "resolved"];

/// Of an activity's fields, in a sentence.
const MAX_FIELDS_NAMED: usize = 2;

/// Without the characters by which untrusted text could move the cursor, hide itself or reorder its neighbours.
pub fn printable(text: &str) -> String {
    let spaced = text.chars().map(|c| if matches!(c, '\n' | '\t' | '\u{2028}' | '\u{2029}') { ' ' } else { c });
    spaced.filter(|&c| !is_unprintable(c)).collect()
}

pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// In UTC, by a `strftime` format.
pub fn time(time: Time, format: &str) -> String {
    jiff::Timestamp::from_microsecond(time.micros()).unwrap_or(jiff::Timestamp::MAX).strftime(format).to_string()
}

pub fn moment(at: Time) -> String {
    time(at, "%F %T UTC")
}

/// `shop/web`, with `*` for what differs among many objects.
pub fn object_name(object: &ObjectRef) -> String {
    let name = if object.name.is_empty() { "*" } else { &object.name };
    if object.namespace.is_empty() { name.into() } else { format!("{}/{name}", object.namespace) }
}

pub fn object(object: &ObjectRef) -> String {
    format!("{} {}", object.resource, object_name(object)).trim_start().into()
}

pub fn subject(finding: &Finding) -> String {
    objects(&finding.object, finding.objects)
}

fn objects(shared: &ObjectRef, amount: usize) -> String {
    match amount {
        0 | 1 => object(shared),
        many => format!("{} ({})", object(shared), count(many, "object")),
    }
}

/// `a (one, two), b`: a controller is named once for its reconcilers that stand together.
pub fn parties(parties: &[Party]) -> String {
    list(parties.chunk_by(|a, b| a.controller == b.controller).map(|loops| {
        let reconcilers = list(loops.iter().filter_map(|party| Some(party.reconciler.as_ref()?.to_string())));
        let controller = &loops[0].controller;
        if reconcilers.is_empty() { controller.to_string() } else { format!("{controller} ({reconcilers})") }
    }))
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// The severity, or how it ended.
pub fn state(finding: &Finding) -> &'static str {
    match (finding.active, &finding.superseded_by) {
        (true, _) => finding.severity.as_str(),
        (false, None) => "resolved",
        (false, Some(_)) => SUPERSEDED,
    }
}

/// The evidence is brought up to date more often than the verdict is.
pub fn last_seen(finding: &Finding) -> Time {
    finding.evidence.iter().map(|write| write.time).fold(finding.last_seen, Time::max)
}

/// One finding for each incident. A superseded one was not resolved: its successor tells the rest.
pub fn incidents(report: &Report) -> impl Iterator<Item = &Finding> {
    report.findings.iter().filter(|finding| state(finding) != SUPERSEDED)
}

/// The findings whose place this one took.
pub fn predecessors<'a>(finding: &'a Finding, report: &'a Report) -> impl Iterator<Item = &'a Finding> {
    report.findings.iter().filter(|earlier| earlier.superseded_by.as_ref() == Some(&finding.id))
}

/// `field_fight (rivals)`.
pub fn diagnosis(finding: &Finding) -> String {
    finding.pattern.map_or_else(|| finding.kind.to_string(), |pattern| format!("{} ({pattern})", finding.kind))
}

pub fn title(kind: Kind) -> &'static str {
    match kind {
        Kind::HotLoop => "Hot loop",
        Kind::FieldFight => "Field fight",
        Kind::RecreateLoop => "Recreate loop",
        Kind::ConditionFlap => "Condition flap",
        Kind::DegradedByConflict => "Degraded by conflict",
        Kind::ConflictLoop => "Conflict loop",
        Kind::ErrorLoop => "Error loop",
        Kind::NoopWrites => "No-op writes",
        Kind::StuckLock => "Stuck lock",
        Kind::LeaderFlap => "Leader flap",
        Kind::WriteStorm => "Write storm",
        Kind::ReadStorm => "Read storm",
        Kind::SplitBrain => "Split brain",
    }
}

pub fn edit(edit: &FieldEdit) -> String {
    values(edit).map_or_else(|| edit.field.to_string(), |values| format!("{}: {values}", edit.field))
}

/// `5 -> 2`, where either is known.
pub fn values(FieldEdit { from, to, .. }: &FieldEdit) -> Option<String> {
    let [before, after] = [from, to].map(|value| value.as_deref().unwrap_or("(absent)"));
    (from.is_some() || to.is_some()).then(|| format!("{before} -> {after}"))
}

/// Whether its fields say all there is to say.
pub fn is_plain_edit(write: &Write) -> bool {
    write.change == Some(Change::Content) && write.note.is_none() && !write.fields.is_empty()
}

/// What a write did, then each field that it changed.
pub fn details(write: &Write) -> Vec<String> {
    (!is_plain_edit(write)).then(|| outcome(write)).into_iter().chain(write.fields.iter().map(edit)).collect()
}

/// What a write did, apart from its fields.
pub fn outcome(write: &Write) -> String {
    let change = match write.change {
        None => "nothing stored",
        Some(Change::Created) => "created",
        Some(Change::Deleted) => "deleted",
        Some(Change::Content) => "changed",
        Some(Change::Timestamps) => "only timestamps changed",
        Some(Change::Order) => "only the order changed",
        Some(Change::None) => "stored with no change",
    };
    write.note.clone().unwrap_or_else(|| change.into())
}

/// The costliest activities, and as many suspect ones however cheap, since they keep the headline from being calm.
pub fn busiest(report: &Report, most: usize) -> Vec<&Activity> {
    let cheaper = report.activities.iter().skip(most);
    let suspects = cheaper.filter(|activity| activity.verdict == ActivityVerdict::Suspect);
    report.activities.iter().take(most).chain(suspects.take(most)).collect()
}

pub fn finding_of<'a>(activity: &Activity, report: &'a Report) -> Option<&'a Finding> {
    let id = activity.finding.as_ref()?;
    report.findings.iter().find(|finding| finding.id == *id)
}

pub fn verdict(verdict: ActivityVerdict) -> &'static str {
    if verdict == ActivityVerdict::TooEarly { "too early" } else { verdict.as_str() }
}

/// What follows its party's name: "rewrites .status.message of widgets shop/* (40 objects)".
pub fn activity(activity: &Activity) -> String {
    action(activity.action, &activity.fields, &objects(&activity.object, activity.objects))
}

/// What follows its party's name.
pub fn step(step: &ChainStep) -> String {
    action(step.action, &step.fields, &object(&step.object))
}

fn action(action: ActivityAction, fields: &[FieldPath], objects: &str) -> String {
    match action {
        ActivityAction::Rewrite if fields.is_empty() => format!("rewrites {objects}"),
        ActivityAction::Rewrite => format!("rewrites {} of {objects}", some(fields, MAX_FIELDS_NAMED)),
        ActivityAction::Replace => format!("replaces {objects}"),
        ActivityAction::Create => format!("creates {objects}"),
        ActivityAction::Fail => format!("fails on {objects}"),
        ActivityAction::Conflict => format!("gets 409s on {objects}"),
        ActivityAction::Noop => format!("sends no-op writes to {objects}"),
        ActivityAction::Read => format!("reads {objects}"),
        ActivityAction::Lead => format!("holds {objects}"),
    }
}

/// The resources in one state, by name.
pub fn resources(report: &Report, state: WatchHealth) -> Vec<String> {
    let matching = report.coverage.resources.iter().filter(|health| health.state == state);
    matching.map(|health| health.resource.to_string()).collect()
}

/// Whole sentences on input that was passed over and findings that are hidden.
pub fn omissions(report: &Report) -> Vec<String> {
    let coverage = &report.coverage;
    let skipped = coverage.skipped.iter().map(|skipped| {
        format!("Skipped {} of {} ({}): {}", number(skipped.count), skipped.source, skipped.reason, skipped.place)
    });
    let unnamed = coverage.skipped_total.saturating_sub(coverage.skipped.iter().map(|skipped| skipped.count).sum());
    let unnamed = (unnamed > 0).then(|| format!("Skipped {} more.", number(unnamed)));
    let ignored = coverage.ignored.iter().filter(|rule| rule.findings > 0);
    let ignored =
        ignored.map(|rule| format!("An ignore rule has hidden {}: {}", count(rule.findings, "fault"), rule.reason));
    skipped.chain(unnamed).chain(ignored).collect()
}

#[cfg(test)]
mod tests {
    use super::{super::examples, *};

    #[test]
    fn a_controller_is_named_once_for_its_reconcilers() {
        let loops = [("a", Some("one")), ("a", Some("two")), ("b", None)];
        assert_eq!(parties(&loops.map(|(name, reconciler)| examples::party(name, reconciler))), "a (one, two), b");
    }

    #[test]
    fn a_suspect_is_listed_however_cheap() {
        let mut activities = vec![examples::timer(); 4];
        activities[3].verdict = ActivityVerdict::Suspect;
        let report = Report { activities, ..examples::calm() };
        assert_eq!(busiest(&report, 2), [0, 1, 3].map(|index| &report.activities[index]));
    }

    #[test]
    fn escapes_and_overrides_are_stripped() {
        assert_eq!(printable("a\u{1b}[2J\u{9b}\u{202e}b\r\nc"), "a[2Jb c");
    }
}
