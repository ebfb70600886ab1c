//! The pages for people. They are whole without the script, which adds filtering, sorting, copying and refreshing.
//!
//! maud escapes every name, and all links are relative, so the pages also work below a proxy's path.

mod activities;
mod bug_report;
mod cause;
mod controller;
mod controllers;
mod coverage;
mod finding;
mod finding_list;
mod layout;
mod overview;
mod runbooks;
mod timeline;

use percent_encoding::percent_decode_str;

use crate::model::Report;
use layout::Layout;

pub const MEDIA_TYPE: &str = "text/html; charset=utf-8";

/// The media type and text of a file that the pages load.
pub fn asset(path: &str) -> Option<(&'static str, &'static str)> {
    match path {
        "/assets/page.css" => Some(("text/css; charset=utf-8", include_str!("assets/page.css"))),
        "/assets/page.js" => Some(("text/javascript; charset=utf-8", include_str!("assets/page.js"))),
        "/assets/icon.svg" => Some(("image/svg+xml", include_str!("assets/icon.svg"))),
        _ => None,
    }
}

/// An error is a page too: it says what was not found. `demo` adds that the cluster is not real.
pub fn render(path: &str, report: &Report, demo: bool) -> Result<String, String> {
    let layout = Layout::new(path, report, demo);
    match path.split('/').skip(1).collect::<Vec<_>>()[..] {
        [""] => Ok(overview::page(&layout, report)),
        ["findings", id] => match report.findings.iter().find(|finding| finding.id == id) {
            Some(found) => Ok(finding::page(&layout, found, report)),
            None => Err(layout.not_found(
                "No such finding",
                "It was resolved a while ago, or the exporter has restarted and has not seen it again.",
            )),
        },
        ["controllers", name] => {
            let name = percent_decode_str(name).decode_utf8_lossy();
            let why = "Nothing has been seen of it since the exporter started, or it now goes by another name.";
            controller::page(&layout, &name, report).ok_or_else(|| layout.not_found("No such controller", why))
        }
        ["runbooks"] | ["runbooks", ""] => Ok(runbooks::index(&layout)),
        ["runbooks", name] => runbooks::page(&layout, name)
            .ok_or_else(|| layout.not_found("No such runbook", "A runbook has the name of its alert.")),
        _ => Err(layout.not_found("No such page", "Prometheus scrapes /metrics, and the report is at /api/v1/report.")),
    }
}

#[cfg(test)]
mod tests {
    use super::{super::examples, *};
    use crate::model::{Finding, ObjectRef};

    const FINDING: &str = "/findings/5c1e9a07d2b4f681";

    fn page(path: &str, report: Report) -> String {
        render(path, &report, false).unwrap()
    }

    #[test]
    fn findings_come_by_severity_then_activities_then_controllers_then_coverage() {
        use crate::model::Severity::*;
        let states = [(Warning, true), (Critical, false), (Info, true), (Critical, true)];
        let findings = states.map(|(severity, active)| Finding { severity, active, ..examples::fight() }).into();
        let html = page("/", Report { findings, ..examples::report() });
        let places = ["critical", "warning", "info", "resolved", "activities", "controllers", "coverage"]
            .map(|id| html.find(&format!("id=\"{id}\"")).unwrap());
        assert!(places.is_sorted());
    }

    #[test]
    fn a_superseded_finding_is_reached_from_its_successor_and_leads_back() {
        let report = Report { findings: vec![examples::fight(), examples::superseded()], ..examples::report() };
        assert!(!page("/", report.clone()).contains("findings/0123456789abcdef"));
        assert!(page(FINDING, report.clone()).contains("href=\"0123456789abcdef\""));
        assert!(page("/findings/0123456789abcdef", report).contains("href=\"5c1e9a07d2b4f681\""));
    }

    #[test]
    fn what_is_not_measured_is_not_shown_as_zero() {
        assert_eq!(page("/", examples::report()).matches(">not measured</span></td>").count(), 2);
    }

    #[test]
    fn an_exporter_that_has_seen_nothing_does_not_say_that_all_is_well() {
        let mut report = Report::default();
        report.run.waiting_for = vec!["discovery".into()];
        let html = page("/", report);
        assert!(html.contains("Cannot tell yet") && html.contains("discovery") && !html.contains("Nothing wrong"));
    }

    #[test]
    fn untrusted_text_stays_text() {
        let hostile = "\"'><img src=x>\u{202e}\u{1b}";
        let mut report = examples::report();
        let finding = &mut report.findings[0];
        (finding.summary, finding.advice_parts.now) = (hostile.into(), format!("`{hostile}`"));
        (finding.object.name, finding.fields[0]) = (hostile.into(), hostile.into());
        finding.culprits[0] = examples::party(hostile, Some(hostile));
        finding.evidence[0].writer = finding.culprits[0].clone();
        finding.evidence[0].fields[0].to = Some(hostile.into());
        report.controllers[0].controller = hostile.into();
        report.coverage.hints[0] = hostile.into();
        report.activities[0].party.controller = hostile.into();
        report.activities[0].explanation = hostile.into();
        for path in ["/", FINDING, &format!("/controllers/{}", layout::encode(hostile))] {
            let html = page(path, report.clone());
            assert!(html.contains("&lt;img src=x") && !html.contains("<img src=x"));
            assert!(!html.contains(['\u{202e}', '\u{1b}']));
        }
    }

    #[test]
    fn only_listed_commands_can_be_copied() {
        let mut report = examples::report();
        report.findings[0].advice_parts.now.insert_str(0, "Stop op. Run `kubectl delete ns shop`. ");
        let html = page(FINDING, report);
        let copied: Vec<_> =
            html.split("aria-label=\"Copy ").skip(1).filter_map(|rest| rest.split('"').next()).collect();
        assert_eq!(
            copied,
            ["kubectl -n shop get hpa", "kube-hotloop explain deployments.apps/web -n shop", "the bug report"]
        );
        assert!(!html.contains("<code>kubectl delete"));
    }

    #[test]
    fn every_page_and_its_title_tell_of_an_outage() {
        let mut outage = examples::report();
        outage.run.waiting_for = vec!["the API server".into()];
        for path in ["/", FINDING, "/controllers/argocd-controller", "/runbooks/ControllerHotLoop"] {
            let html = page(path, outage.clone());
            assert!(html.contains("<title>Blind · ") && html.contains("Blind: waiting for the API server."), "{path}");
            assert!(!page(path, examples::report()).contains("Blind"), "{path}");
        }
    }

    #[test]
    fn a_controller_has_a_page_with_only_what_is_its_own() {
        let html = page("/controllers/argocd-controller", examples::report());
        for id in ["findings", "stored-writes", "write-requests", "reads", "conflicts", "reconcile-errors"] {
            assert!(html.contains(&format!("<section id=\"{id}\"")), "{id}");
        }
        assert!(html.contains("At fault in 1 active finding.") && !html.contains("grant-broker"));
        assert!(html.contains("6.3 writes a second") && html.contains("5.9 MB"));
        let victim = page("/controllers/kube-scheduler", examples::report());
        assert!(
            victim.contains("No active finding blames it. It only reacts in 1 finding.") && !victim.contains("<table")
        );
        assert!(page("/controllers/grant-broker", examples::report()).contains("as .spec.interval asks"));
    }

    #[test]
    fn a_finding_on_many_objects_is_found_by_any_of_its_namespaces() {
        let mut report = examples::report();
        let finding = &mut report.findings[0];
        finding.objects = 300;
        finding.members = (0..100).map(|team| ObjectRef::new("pods", &format!("team-{team}"), "web")).collect();
        finding.namespaces = (0..300).map(|team| format!("team-{team}").as_str().into()).collect();
        assert!(page("/", report.clone()).contains(" team-299 "));
        let html = page(FINDING, report);
        assert!(html.contains("100 of 300 objects") && html.contains("300 namespaces") && html.contains("team-299"));
    }

    #[test]
    fn a_recurrence_runs_from_its_return_and_was_last_seen_with_its_evidence() {
        let back = Finding { running_since: examples::at(200.0), last_seen: examples::at(230.0), ..examples::fight() };
        let report = Report { findings: vec![back], until: Some(examples::at(260.0)), ..examples::report() };
        assert!(page("/", report.clone()).contains(">for 60 s<"));
        let html = page(FINDING, report);
        assert!(html.contains("Came back") && html.contains("Last seen</dt><dd>2026-03-01 04:04:05 UTC"));
    }

    #[test]
    fn links_lead_back_to_the_root_from_any_depth() {
        for (path, root) in [("/", "./"), ("/runbooks", "./"), (FINDING, "../"), ("/a/b/c", "../../")] {
            let html = render(path, &examples::report(), false).unwrap_or_else(|not_found| not_found);
            assert!(html.contains(&format!("href=\"{root}assets/page.css\"")), "{path}");
        }
    }

    #[test]
    fn what_does_not_exist_is_not_found() {
        for path in [
            "/controllers/nobody",
            "/controllers/%ff",
            "/findings/0",
            "/findings/",
            "/runbooks/../Cargo.toml",
            "/runbooks/Nothing.md",
            "*",
            "",
        ] {
            assert!(render(path, &examples::report(), false).is_err(), "{path}");
        }
    }
}
