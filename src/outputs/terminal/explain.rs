//! What `explain` prints: each write, and then the verdict on the object and on each field that keeps changing.

use super::{BOLD, DIM, PLAIN, Screen, activity, finding, style};
use crate::{
    model::{ActivityVerdict, Report, Severity, Source, WatchHealth, Write},
    outputs::{
        Verdict,
        headline::{self, Tone},
        words,
    },
};

pub fn write(mut screen: Screen, write: &Write) -> String {
    let time = words::time(write.time, "%T%.3f  ");
    screen.paragraph((DIM, &time), (PLAIN, &format!("{}  {}", write.writer, words::details(write).join("; "))));
    screen.finish()
}

pub fn verdict(mut screen: Screen, verdict: &Verdict, report: &Report) -> String {
    screen.blank();
    for each in verdict.findings.iter().filter(|finding| finding.superseded_by.is_none()) {
        finding::in_full(&mut screen, each, report);
    }
    let (tone, opinion) = opinion(verdict, report);
    let object = words::object(verdict.object);
    let writes = words::count(verdict.writes, "write");
    screen.paragraph((DIM, "Seen:    "), (PLAIN, &format!("{}.", headline::scope(report))));
    screen.paragraph((BOLD, "Verdict: "), (style(tone), &format!("{object}, {writes}: {opinion}.")));
    if !verdict.activities.is_empty() {
        screen.blank();
    }
    for each in &verdict.activities {
        activity::by_field(&mut screen, each, report);
    }
    screen.finish()
}

fn opinion(verdict: &Verdict, report: &Report) -> (Tone, String) {
    let active = verdict.findings.iter().filter(|finding| finding.active);
    if let Some(worst) = active.max_by_key(|finding| finding.severity) {
        return (Tone::Found(worst.severity), format!("{} {}", worst.severity, words::diagnosis(worst)));
    }
    let causes = verdict.activities.iter().filter_map(|activity| words::finding_of(activity, report));
    if let Some(cause) = causes.filter(|finding| finding.active).max_by_key(|finding| finding.severity) {
        let opinion = format!("part of the {} on {}", words::diagnosis(cause), words::subject(cause));
        return (Tone::Found(cause.severity), opinion);
    }
    if !was_watched(verdict, report) {
        return (Tone::Doubtful, "cannot tell, since it could not be watched throughout".into());
    }
    let has = |wanted| verdict.activities.iter().any(|activity| activity.verdict == wanted);
    if has(ActivityVerdict::Fault) {
        (Tone::Found(Severity::Info), "a fault, with no active finding".into())
    } else if has(ActivityVerdict::Suspect) {
        (Tone::Doubtful, "suspect, though not enough for a finding".into())
    } else if has(ActivityVerdict::TooEarly) || report.is_too_short() {
        (Tone::Doubtful, "too early to tell; watch longer, with --for".into())
    } else if verdict.findings.is_empty() {
        (Tone::Calm, "nothing wrong".into())
    } else {
        (Tone::Calm, "nothing wrong now".into())
    }
}

/// Only the object's own resource matters here: whoever may watch nothing else still gets a verdict.
fn was_watched(verdict: &Verdict, report: &Report) -> bool {
    let own = report.coverage.resources.iter().find(|health| health.resource == verdict.object.resource);
    own.is_some_and(|health| health.state == WatchHealth::Ok) && !report.is_down(Source::Watch)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{model::Activity, outputs::examples};

    fn text(report: &Report) -> String {
        verdict(Screen::new(200, false), &Verdict::new(&examples::fight().object, 4, report), report)
    }

    fn with_a_field_that_is(verdict: ActivityVerdict) -> Report {
        let activity = Activity { verdict, object: examples::fight().object, objects: 1, ..examples::timer() };
        Report { activities: vec![examples::timer(), activity], ..examples::calm() }
    }

    #[test]
    fn a_write_is_one_line() {
        let line = write(Screen::new(80, false), &examples::fight().evidence[0]);
        assert_eq!(line, "04:03:20.000  argocd-controller  .spec.replicas: 5 -> 2\n");
    }

    #[test]
    fn a_verdict_names_the_fault_or_admits_blindness() {
        assert!(text(&examples::report()).contains("shop/web, 4 writes: critical field_fight (rivals)."));
        assert!(text(&examples::calm()).contains("4 writes: nothing wrong."));
        assert!(text(&Report::default()).contains("4 writes: cannot tell"));
    }

    #[test]
    fn it_ends_with_the_reason_for_each_field_of_the_object() {
        let expected = "\
Verdict: deployments.apps shop/web, 4 writes: nothing wrong.

healthy     .status.message, by grant-broker
            timer: Each is written every 8 s, as .spec.interval asks.
            Cost: 5.0 requests a second, about 22 MB an hour into etcd.
";
        let text = text(&with_a_field_that_is(ActivityVerdict::Healthy));
        assert!(text.ends_with(expected), "{text}");
    }

    #[test]
    fn only_what_is_too_early_asks_for_a_longer_watch() {
        for verdict in ActivityVerdict::ALL {
            let text = text(&with_a_field_that_is(*verdict));
            assert_eq!(text.contains("longer"), *verdict == ActivityVerdict::TooEarly, "{text}");
            assert_eq!(text.contains("nothing wrong"), *verdict == ActivityVerdict::Healthy, "{text}");
        }
        assert!(text(&Report { until: Some(examples::at(4.0)), ..examples::calm() }).contains("too early to tell"));
    }
}
