//! Kubernetes Events, which give a lower bound on conflicts and errors by the rise of their counts.

use super::{Sighting, reports::Report};
use crate::{
    engine::{Engine, attribution, fingerprint::Node},
    model::{Conflict, Controller, Name, ObjectRef, Party, Resource, Time, api_group},
};

/// An int32 in the API, and far less in life.
const MAX_RISE: u64 = 1 << 28;

impl Engine {
    /// `earlier` is the version before, and when it was seen.
    pub(super) fn read_event(&mut self, seen: &Sighting<'_>, earlier: Option<(Node<'_>, Time)>) {
        let root = seen.root;
        let rise = count(root).saturating_sub(earlier.map_or(0, |(old, _)| count(old))).min(MAX_RISE);
        if rise == 0 {
            return;
        }
        let conflict = Conflict::find(first_text(root, &[&["message"], &["note"]]));
        let is_warning = root.text_at(&["type"]) == "Warning";
        if !is_warning && conflict.is_none() {
            return;
        }
        let component = first_text(
            root,
            &[
                &["reportingController"],
                &["reportingComponent"],
                &["source", "component"],
                &["deprecatedSource", "component"],
            ],
        );
        let about = root.get("involvedObject").or_else(|| root.get("regarding"));
        let text = |key| about.map_or("", |about| about.text_at(&[key]));
        let resource = match text("kind") {
            "" => Resource::default(),
            kind => Resource::guess(kind, api_group(text("apiVersion"))),
        };
        let subject = self.objects.locate(&resource, &text("namespace").into(), &text("name").into());
        let manager = attribution::creator(seen.document)
            .or_else(|| seen.document.managed_fields.first().map(|entry| &*entry.manager));
        let party = self.event_party(manager, component, &subject);
        let is_about_others =
            [component, &party.controller].iter().any(|name| self.known_writers.warns_of_others(name))
                || root.text_at(&["reason"]) == "FailedScheduling";
        let failed = is_warning && !is_about_others;
        if failed || conflict.is_some() {
            let since = earlier.map_or(seen.time, |(_, time)| time);
            let manager = manager.map(Name::from);
            self.take_report(Report::of_event(party, manager, subject, (since, seen.time), rise, failed, conflict));
        }
    }

    fn event_party(&self, manager: Option<&str>, component: &str, subject: &ObjectRef) -> Party {
        let name = |name: &str| self.identity.event_controller(&name.into(), subject);
        let controller = match (manager, component) {
            (Some(manager), _) => name(manager),
            (None, "") => Controller::unknown(),
            (None, component) => name(component),
        };
        let differs =
            manager.is_some_and(|manager| manager != component) && !component.is_empty() && component != &*controller;
        Party { controller, reconciler: differs.then(|| component.into()) }
    }
}

/// An Event may have any of these, or none.
fn count(event: Node<'_>) -> u64 {
    let counts = [event.at(&["series", "count"]), event.get("count"), event.get("deprecatedCount")];
    counts.into_iter().filter_map(|count| count?.code().integer()).max().map_or(1, u64::from).max(1)
}

fn first_text<'t>(root: Node<'t>, paths: &[&[&str]]) -> &'t str {
    paths.iter().map(|path| root.text_at(path)).find(|text| !text.is_empty()).unwrap_or_default()
}
