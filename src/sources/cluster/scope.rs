//! Which part of the cluster is watched.

use std::collections::BTreeSet;

use super::discovery::{Catalog, Served};
use crate::model::{LeftOut, Name, ObjectRef, Resource, ResourceFilter};

/// The same objects under a second name, and the name that we watch.
const SECOND_NAMES: [(&str, &str); 3] = [
    ("events.events.k8s.io", "events"),
    ("ingresses.extensions", "ingresses.networking.k8s.io"),
    ("projects.project.openshift.io", "namespaces"),
];

#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// `None` for all of them, and for cluster-scoped objects.
    pub namespace: Option<String>,
    pub filter: ResourceFilter,
    pub secrets: bool,
    /// Watched whatever the filter says. If it has no namespace, only it and its Events are watched.
    pub focus: Option<ObjectRef>,
}

/// One collection to list and watch.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub resource: Resource,
    pub kind: Name,
    pub namespaced: bool,
    pub path: String,
    pub field_selector: Option<String>,
    pub label_selector: Option<String>,
}

impl Target {
    pub fn new(served: &Served, namespace: Option<&str>, field_selector: Option<String>) -> Self {
        let Served { resource, kind, namespaced, .. } = served.clone();
        Self { resource, kind, namespaced, path: served.path(namespace), field_selector, label_selector: None }
    }

    /// Every server has Pods, so this takes no discovery.
    pub fn pods(namespace: Option<&str>, field_selector: Option<String>, label_selector: Option<String>) -> Self {
        let path = match namespace {
            Some(namespace) => format!("/api/v1/namespaces/{namespace}/pods"),
            None => "/api/v1/pods".into(),
        };
        Self { resource: "pods".into(), kind: "Pod".into(), namespaced: true, path, field_selector, label_selector }
    }

    pub fn url(&self, parameters: &[(&str, &str)]) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(parameters).extend_pairs(self.field_selector.iter().map(|value| ("fieldSelector", value)));
        query.extend_pairs(self.label_selector.iter().map(|value| ("labelSelector", value)));
        format!("{}?{}", self.path, query.finish())
    }
}

impl Catalog {
    /// `served` under the name by which it is watched and reported.
    pub fn first_name<'a>(&'a self, served: &'a Served) -> &'a Served {
        let first = SECOND_NAMES.iter().find(|(second, _)| *second == &*served.resource);
        first.and_then(|(_, first)| self.resources.iter().find(|other| &*other.resource == *first)).unwrap_or(served)
    }
}

impl Scope {
    pub fn targets<'a>(&'a self, catalog: &'a Catalog) -> impl Iterator<Item = Target> + 'a {
        let once = |served: &&Served| served.watchable && catalog.first_name(served).resource == served.resource;
        catalog.resources.iter().filter(once).filter_map(|served| self.target(served))
    }

    /// What the flags and the config file keep from being watched.
    pub fn left_out(&self, catalog: &Catalog) -> LeftOut {
        let unfiltered = Self { filter: ResourceFilter::default(), ..self.clone() };
        let watched: BTreeSet<_> = self.targets(catalog).map(|target| target.resource).collect();
        let possible: BTreeSet<_> = unfiltered.targets(catalog).map(|target| target.resource).collect();
        LeftOut {
            secrets: !self.secrets,
            excluded_resources: possible.difference(&watched).cloned().collect(),
            outside_namespace: self.namespace.as_deref().map(Name::from),
        }
    }

    fn target(&self, served: &Served) -> Option<Target> {
        let resource = &served.resource;
        let in_focus = self.focus.as_ref().is_some_and(|focus| focus.resource == *resource);
        let admitted = (in_focus || self.filter.admits(resource))
            && (self.secrets || &**resource != "secrets")
            && (served.namespaced || self.namespace.is_none());
        let field_selector = match self.focus.as_ref().filter(|focus| focus.namespace.is_empty()) {
            Some(focus) if in_focus => Some(select("metadata.name", &focus.name)),
            Some(focus) if resource.is_events() => Some(select("involvedObject.name", &focus.name)),
            Some(_) => return None,
            None => None,
        };
        admitted.then(|| Target::new(served, self.namespace.as_deref(), field_selector))
    }
}

pub fn select(field: &str, value: &str) -> String {
    format!("{field}={}", value.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\="))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Glob;

    fn urls(scope: Scope) -> Vec<String> {
        let lines = ["v1 nodes Node", "v1 secrets Secret", "v1 events Event", "events.k8s.io/v1 events Event"];
        scope.targets(&Catalog::from_lines(&lines)).map(|target| target.url(&[])).collect()
    }

    #[test]
    fn secrets_need_their_flag_even_when_included() {
        assert_eq!(urls(Scope::default()), ["/api/v1/nodes?", "/api/v1/events?"]);
        let filter = ResourceFilter { include: vec![Glob("secrets".into())], exclude: Vec::new() };
        assert!(urls(Scope { filter: filter.clone(), ..Scope::default() }).is_empty());
        assert_eq!(urls(Scope { filter, secrets: true, ..Scope::default() }), ["/api/v1/secrets?"]);
    }

    #[test]
    fn what_is_left_out_is_named_once() {
        let catalog = Catalog::from_lines(&[
            "v1 secrets Secret",
            "v1 pods Pod",
            "v1 events Event",
            "events.k8s.io/v1 events Event",
        ]);
        let filter = ResourceFilter { include: vec![Glob("pods".into())], exclude: Vec::new() };
        let scope = Scope { filter, namespace: Some("shop".into()), ..Scope::default() };
        let expected = LeftOut {
            secrets: true,
            excluded_resources: vec!["events".into()],
            outside_namespace: Some("shop".into()),
        };
        assert_eq!(scope.left_out(&catalog), expected);
    }

    #[test]
    fn a_namespace_leaves_out_cluster_scoped_resources() {
        assert_eq!(urls(Scope { namespace: Some("a".into()), ..Scope::default() }), ["/api/v1/namespaces/a/events?"]);
    }

    #[test]
    fn a_cluster_scoped_focus_is_watched_by_name() {
        assert_eq!(
            urls(Scope { focus: Some(ObjectRef::new("nodes", "", "a")), ..Scope::default() }),
            ["/api/v1/nodes?fieldSelector=metadata.name%3Da", "/api/v1/events?fieldSelector=involvedObject.name%3Da"]
        );
    }
}
