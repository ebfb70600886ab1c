//! Wording that the terminal and the page share.

pub use crate::model::amounts::{count, duration, number, some};
use crate::model::{Change, FieldEdit, Finding, Kind, ObjectRef, Party, Report, Severity, Time, WatchHealth, Write};

pub const NOT_MEASURED: &str = "not measured";
const SUPERSEDED: &str = "superseded";

/// Without the characters by which a stranger's text could move the cursor, hide itself or reorder its neighbours.
pub fn printable(text: &str) -> String {
    let spaced = text.chars().map(|c| if matches!(c, '\n' | '\t' | '\u{2028}' | '\u{2029}') { ' ' } else { c });
    spaced.filter(|&c| !is_unprintable(c)).collect()
}

pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// Our own sentences, cut at their backticks: each piece, and whether it stood between two.
pub fn pieces(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let last = text.matches('`').count();
    let pieces = text.split('`').enumerate().map(move |(index, piece)| (piece, index % 2 == 1 && index < last));
    pieces.filter(|(piece, _)| !piece.is_empty())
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
    match finding.objects {
        0 | 1 => object(&finding.object),
        many => format!("{} ({})", object(&finding.object), count(many, "object")),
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

/// One finding for each incident. A superseded one was not resolved: its successor tells the rest.
pub fn incidents(report: &Report) -> impl Iterator<Item = &Finding> {
    report.findings.iter().filter(|finding| state(finding) != SUPERSEDED)
}

/// The findings whose place this one took.
pub fn predecessors<'a>(finding: &'a Finding, report: &'a Report) -> impl Iterator<Item = &'a Finding> {
    report.findings.iter().filter(|earlier| earlier.superseded_by.as_ref() == Some(&finding.id))
}

/// What the person on call can do now, and what the controller's author must change.
pub fn advice(finding: &Finding) -> (&str, String) {
    let (now, fix) = finding.advice.split_once(" For the author: ").unwrap_or((&finding.advice, ""));
    let mut letters = fix.chars();
    (now, letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect())
}

/// How to follow the finding's object, or one of its many. It is safe to paste into a shell.
pub fn explain_command(finding: &Finding) -> Option<String> {
    let ObjectRef { resource, namespace, name } = finding.examples.iter().min().unwrap_or(&finding.object);
    let quoted = |word: &str| match word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/@".contains(c)) {
        true => word.to_string(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    };
    let scope = if namespace.is_empty() { String::new() } else { format!(" -n {}", quoted(namespace)) };
    let consent = if &**resource == "secrets" { " --watch-secrets" } else { "" };
    let command = format!("kube-hotloop explain {}{scope}{consent}", quoted(&format!("{resource}/{name}")));
    (!resource.is_empty() && !name.is_empty()).then_some(command)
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

/// The state of things in a line.
#[derive(Debug, PartialEq)]
pub struct Headline {
    pub tone: Tone,
    pub verdict: String,
    /// How far the verdict reaches.
    pub scope: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Calm,
    /// Silence proves nothing.
    Blind,
    Found(Severity),
}

/// `waiting` says that the first lists are not yet in.
pub fn headline(report: &Report, waiting: bool) -> Headline {
    let active = |severity| report.findings.iter().filter(|f| f.active && f.severity == severity).count();
    let (critical, warning, info) = (active(Severity::Critical), active(Severity::Warning), active(Severity::Info));
    let resolved = incidents(report).filter(|finding| !finding.active).count();
    let tally = [(critical, "critical"), (warning, "warning"), (info, "info"), (resolved, "resolved")];
    let tally = list(tally.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{} {what}", number(*n as u64))));
    let down = report.coverage.sources.iter().filter(|health| !health.up);
    let down = list(down.map(|health| health.source.to_string()));
    let all_refused = report.coverage.resources_not_watched > 0 && watched(report) == 0;
    let (tone, verdict) = if critical + warning > 0 {
        let worst = if critical > 0 { Severity::Critical } else { Severity::Warning };
        (Tone::Found(worst), format!("{}: {tally}", count(incidents(report).count(), "finding")))
    } else if waiting || report.until.is_none() || all_refused {
        (Tone::Blind, if waiting { "Cannot tell yet" } else { "Cannot tell: nothing was observed" }.into())
    } else if !down.is_empty() {
        (Tone::Blind, "No warnings, but a source is down".into())
    } else if tally.is_empty() {
        (Tone::Calm, "Nothing wrong".into())
    } else {
        (Tone::Calm, format!("Nothing wrong now ({tally})"))
    };
    let scope = if down.is_empty() { scope(report) } else { format!("{}; down: {down}", scope(report)) };
    Headline { tone, verdict, scope }
}

fn watched(report: &Report) -> usize {
    report.coverage.resources.iter().filter(|health| health.state == WatchHealth::Ok).count()
}

pub fn scope(report: &Report) -> String {
    let span = report.since.zip(report.until).map(|(since, until)| duration(until.seconds_since(since)));
    let sources = list(report.sources.iter().map(ToString::to_string));
    let seen = span.filter(|_| !sources.is_empty()).map(|span| format!("{span} of {sources}"));
    // Files do not say which resources a cluster has.
    let resources = match (watched(report), report.coverage.resources_not_watched) {
        (0, 0) => "only what the input holds".into(),
        (watched, not) => format!("{} watched, {} not watched", count(watched, "resource"), number(not as u64)),
    };
    seen.map_or_else(|| "no input so far".into(), |seen| format!("{seen}; {resources}"))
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
    fn a_calm_verdict_says_what_is_not_watched() {
        let report = Report { findings: Vec::new(), ..examples::report() };
        let scope = "5 min of watch, events; 1 resource watched, 1 not watched".into();
        assert_eq!(headline(&report, false), Headline { tone: Tone::Calm, verdict: "Nothing wrong".into(), scope });
    }

    #[test]
    fn silence_is_not_calm_while_blind() {
        let calm = Report { findings: Vec::new(), ..examples::report() };
        let (mut down, mut refused) = (calm.clone(), calm.clone());
        down.coverage.sources[0].up = false;
        refused.coverage.resources.remove(0);
        for (report, waiting) in [(calm, true), (down, false), (refused, false), (Report::default(), false)] {
            assert_eq!(headline(&report, waiting).tone, Tone::Blind);
        }
    }

    #[test]
    fn a_superseded_finding_is_not_counted_as_resolved() {
        let mut report = examples::report();
        report.findings.push(examples::superseded());
        assert_eq!(headline(&report, false).verdict, "1 finding: 1 critical");
    }

    #[test]
    fn a_controller_is_named_once_for_its_reconcilers() {
        let loops = [("a", Some("one")), ("a", Some("two")), ("b", None)];
        assert_eq!(parties(&loops.map(|(name, reconciler)| examples::party(name, reconciler))), "a (one, two), b");
    }

    #[test]
    fn the_explain_command_for_a_secret_has_the_flag_that_it_needs() {
        let finding = Finding { object: ObjectRef::new("secrets", "shop", "a"), ..examples::fight() };
        assert_eq!(explain_command(&finding).unwrap(), "kube-hotloop explain secrets/a -n shop --watch-secrets");
    }

    #[test]
    fn a_name_cannot_break_out_of_the_explain_command() {
        let command = |object| explain_command(&Finding { object, ..examples::fight() });
        let role = ObjectRef::new("roles", "shop", "a'; $(b)");
        assert_eq!(command(role).unwrap(), r"kube-hotloop explain 'roles/a'\''; $(b)' -n shop");
        assert_eq!(command(ObjectRef::new("nodes", "", "a")).unwrap(), "kube-hotloop explain nodes/a");
        assert_eq!(command(ObjectRef::new("pods", "shop", "")), None);
    }

    #[test]
    fn an_unpaired_backtick_starts_no_command() {
        assert_eq!(pieces("a `b` c`d").collect::<Vec<_>>(), [("a ", false), ("b", true), (" c", false), ("d", false)]);
    }

    #[test]
    fn escapes_and_overrides_are_stripped() {
        assert_eq!(printable("a\u{1b}[2J\u{9b}\u{202e}b\r\nc"), "a[2Jb c");
    }
}
