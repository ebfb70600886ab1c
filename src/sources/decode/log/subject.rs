//! Which reconciler wrote a record, and about which object.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{entry::Entry, markers::Failure, pattern::pattern};
use crate::model::{LogSubject, Name, api_group};

const RECONCILER_KEYS: [&str; 2] = ["controller", "knative.dev/controller"];
const KEY_KEYS: [&str; 5] = ["key", "knative.dev/key", "request", "objectReference", "objectName"];
const KIND_KEYS: [&str; 5] = ["controllerKind", "reconcilerKind", "reconciler kind", "object.kind", "resource.kind"];
const GROUP_KEYS: [&str; 3] = ["controllerGroup", "reconcilerGroup", "reconciler group"];
const NAMESPACE_KEYS: [&str; 5] =
    ["namespace", "request.namespace", "object.namespace", "objectReference.Namespace", "resource.namespace"];
const NAME_KEYS: [&str; 5] = ["name", "request.name", "object.name", "objectReference.Name", "resource.name"];
const LOGGER_KEYS: [&str; 2] = ["logger", "logger_name"];

static LOGGER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^|[./])controller[./](.+)$|^cert-manager[./](.+-.+|orders|challenges|issuers|clusterissuers)$|^([\w-]+-controller)$",
    )
});
static JAVA_THREAD: LazyLock<Regex> = LazyLock::new(|| pattern(r"ReconcilerExecutor-([\w.-]+)-[0-9]+"));
static JAVA_ID: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"ResourceID\{name='(?<name>[^']*)', namespace='(?<namespace>[^']*)'"));
/// `Kind.version.group/name.namespace`
static KUBE_RS_REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?<kind>[A-Z]\w*)\.v[0-9]\w*\.(?<group>[\w.-]*)/(?<name>[\w.:-]*\w)"));

/// `raw` is the record that `entry` was read from.
pub fn find_reconciler(entry: &Entry, raw: &str, failure: Option<&Failure>) -> Option<Name> {
    let reconciler = captured(failure, "reconciler")
        .or_else(|| entry.get(&RECONCILER_KEYS))
        .or_else(|| first_group(LOGGER.captures(entry.get(&LOGGER_KEYS)?)?))
        .or_else(|| first_group(JAVA_THREAD.captures(raw)?));
    reconciler.map(Name::from)
}

pub fn find_subject(entry: &Entry, raw: &str, failure: Option<&Failure>) -> LogSubject {
    let reference = captured(failure, "key").or_else(|| entry.get(&["object.ref", "span.object.ref"]));
    if let Some(subject) = reference.and_then(kube_rs_subject).or_else(|| java_subject(raw)) {
        return subject;
    }
    let (group, kind) = find_kind(entry, failure);
    let namespace = captured(failure, "namespace").or_else(|| entry.get(&NAMESPACE_KEYS)).unwrap_or_default();
    if let Some(name) = captured(failure, "name").or_else(|| entry.get(&NAME_KEYS)) {
        return subject(group, kind, namespace, name);
    }
    let key = find_key(entry, failure).unwrap_or_default();
    let (namespace, name) = key.split_once('/').unwrap_or((namespace, key));
    subject(group, kind, namespace, name)
}

fn captured<'a>(failure: Option<&Failure<'a>>, group: &str) -> Option<&'a str> {
    failure?.group(group)
}

fn first_group<'a>(captures: Captures<'a>) -> Option<&'a str> {
    captures.iter().skip(1).flatten().next().map(|group| group.as_str())
}

/// A work queue's key: `namespace/name`, or a name alone.
fn find_key<'a>(entry: &'a Entry, failure: Option<&Failure<'a>>) -> Option<&'a str> {
    if let Some(key) = captured(failure, "key").or_else(|| entry.get(&KEY_KEYS)) {
        return Some(key);
    }
    // Some programs log the object under a key that is named for the reconciler or the kind.
    failure?.group("reconciler").and_then(|reconciler| entry.get(&[reconciler])).or_else(|| entry.any_object_key())
}

/// The group and the kind.
fn find_kind<'a>(entry: &'a Entry, failure: Option<&Failure<'a>>) -> (&'a str, &'a str) {
    if let Some(kind) = captured(failure, "kind") {
        return (captured(failure, "group").unwrap_or_default(), kind);
    }
    if let Some(kind) = entry.get(&["knative.dev/kind"]) {
        return kind.rsplit_once('.').unwrap_or(("", kind));
    }
    let api_version = entry.get(&["object.apiVersion", "resource.apiVersion"]);
    let group = entry.get(&GROUP_KEYS).or(api_version.map(api_group));
    (group.unwrap_or_default(), entry.get(&KIND_KEYS).unwrap_or_default())
}

fn java_subject(raw: &str) -> Option<LogSubject> {
    let id = JAVA_ID.captures(raw)?;
    Some(subject("", "", if &id["namespace"] == "null" { "" } else { &id["namespace"] }, &id["name"]))
}

/// A name may have dots too, so a cluster-scoped object with one is taken for a namespaced one.
fn kube_rs_subject(reference: &str) -> Option<LogSubject> {
    let parts = KUBE_RS_REFERENCE.captures(reference)?;
    let (name, namespace) = parts["name"].rsplit_once('.').unwrap_or((&parts["name"], ""));
    Some(subject(&parts["group"], &parts["kind"], namespace, name))
}

/// Keys such as `name` are anybody's to use, so what could not name an object is left out: it may be private.
fn subject(group: &str, kind: &str, namespace: &str, name: &str) -> LogSubject {
    let checked = |text: &str| {
        let is_name = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:".contains(&byte));
        Name::from(if is_name { text } else { "" })
    };
    LogSubject { group: checked(group), kind: checked(kind), namespace: checked(namespace), name: checked(name) }
}
