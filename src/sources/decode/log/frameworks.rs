//! How each controller framework says that a reconcile failed. The level is never consulted: several say it at info.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{entry::Entry, pattern::pattern};
use crate::model::{LogSubject, Name, api_group};

struct Framework {
    /// Words that every such record has, to pass over all others quickly.
    hint: &'static str,
    /// Matched against the message. It may capture `reconciler`, a kube-rs `reference`, and a work queue's key as
    /// `key`, `name` or `path`.
    marker: &'static str,
}

/// The first row that matches counts.
const FRAMEWORKS: [Framework; 10] = [
    // controller-runtime, pkg/internal/controller/controller.go. From 0.7 to 0.11 the logger's name ends in the
    // reconciler's.
    Framework {
        hint: "Reconciler error",
        marker: r#"(?:\bcontroller[./](?<reconciler>[\w./-]+):? )?"?Reconciler error\b"#,
    },
    // OpenShift library-go, pkg/controller/factory/base_controller.go.
    Framework {
        hint: "controller failed to sync",
        marker: r#"(?<reconciler>[\w.-]+)"? controller failed to sync(?: "(?<key>[^"]*)")?"#,
    },
    Framework { hint: "reconciliation failed", marker: r"^(?<reconciler>[\w.-]+) reconciliation failed: " },
    // Knative, pkg/controller/controller.go. Others log these words before controller-runtime logs its own.
    Framework { hint: KNATIVE, marker: r"\bReconcile error$" },
    // cert-manager, pkg/controller/controller.go. Its requeue "due to optimistic locking" is no error.
    Framework {
        hint: "re-queuing item",
        marker: r#"(?:cert-manager[./](?:controller[./])?(?<reconciler>[\w-]+):? )?"?re-queuing item +due to error"#,
    },
    // Java Operator SDK, ReconciliationDispatcher and EventProcessor. Its "Full client conflict error" at debug is
    // followed by the last of these.
    Framework {
        hint: "during event processing|Conflict during reconciliation",
        marker: concat!(
            r"(?:Error|Uncaught error) during event processing ExecutionScope|during event processing, ExecutionScope",
            r"|Update Conflict during reconciliation",
        ),
    },
    // kopf, _core/actions/execution.py.
    Framework {
        hint: "failed (?:temporarily|permanently|with an exception)",
        marker: r"(?:\[(?<key>[\w./:-]+)\] )?\w+ '(?<reconciler>[^']+)' failed (?:temporarily|permanently|with an exception)",
    },
    // kube-rs, kube-runtime/src/controller/mod.rs.
    Framework { hint: "reconciler for object", marker: KUBE_RS },
    // client-go's sample controller, and the loops of kube-controller-manager that follow it.
    Framework {
        hint: "[Ee]rror syncing",
        marker: r#"[Ee]rror syncing\b(?:[\w ]*? ["']?(?<key>[\w.:-]+/[\w.:-]*\w)|[\w ]*? ["'](?<name>[\w.:-]+)["'])?"#,
    },
    // The ReplicaSet, DaemonSet, volume and Job loops of kube-controller-manager.
    Framework {
        hint: r#"failed with ?:|[Ss]ync(?:ing)? \\*"|syncing job: "#,
        marker: concat!(
            r#"[Ss]ync(?:ing)? "(?<name>[^"]+)" failed|(?<key>\S+) failed with :"#,
            r"|^(?<path>[\w.-]+/[\w.-]+) failed with:|^syncing job: ",
        ),
    },
];

const KNATIVE: &str = "Reconcile error";
const KUBE_RS: &str = r"reconciler for object (?<reference>\S+)(?: \([^)]*\))? failed";

/// The kubelet's failures are an application's, not a controller's.
const KUBELET: &str = "Error syncing pod, skipping";

const CONFLICT_HINT: &str = "the object has been modified|Apply failed with|Precondition failed|in the precondition";

const REFUSED_READ_HINT: &str = "cannot (?:list|watch) resource";

const RECONCILER_KEYS: [&str; 2] = ["controller", "knative.dev/controller"];
const KEY_KEYS: [&str; 5] = ["key", "knative.dev/key", "request", "objectReference", "objectName"];
const KIND_KEYS: [&str; 5] = ["controllerKind", "reconcilerKind", "reconciler kind", "object.kind", "resource.kind"];
const GROUP_KEYS: [&str; 3] = ["controllerGroup", "reconcilerGroup", "reconciler group"];
const NAMESPACE_KEYS: [&str; 4] = ["namespace", "object.namespace", "objectReference.Namespace", "resource.namespace"];
const NAME_KEYS: [&str; 4] = ["name", "object.name", "objectReference.Name", "resource.name"];
const LOGGER_KEYS: [&str; 2] = ["logger", "logger_name"];

static HINTS: LazyLock<Regex> = LazyLock::new(|| {
    let hints: Vec<_> =
        FRAMEWORKS.iter().map(|framework| framework.hint).chain([CONFLICT_HINT, REFUSED_READ_HINT]).collect();
    pattern(&hints.join("|"))
});
static MARKERS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| FRAMEWORKS.iter().map(|framework| pattern(framework.marker)).collect());
static LOGGER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^|[./])controller[./](.+)$|^cert-manager[./](.+-.+|orders|challenges|issuers|clusterissuers)$|^([\w-]+-controller)$",
    )
});
static JAVA_THREAD: LazyLock<Regex> = LazyLock::new(|| pattern(r"ReconcilerExecutor-([\w.-]+)-[0-9]+"));
static JAVA_ID: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"ResourceID\{name='(?<name>[^']*)', namespace='(?<namespace>[^']*)'"));
static KUBE_RS_FAILURE: LazyLock<Regex> = LazyLock::new(|| pattern(KUBE_RS));
/// `Kind.version.group/name.namespace`
static KUBE_RS_REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?<kind>[A-Z]\w*)\.v[0-9]\w*\.(?<group>[\w.-]*)/(?<name>[\w.:-]*\w)"));

/// False only if `text` tells of no failed reconcile, no 409 and no refused list or watch.
pub fn may_matter(text: &str) -> bool {
    HINTS.is_match(text)
}

#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    pub failed: bool,
    pub reconciler: Option<Name>,
    pub subject: LogSubject,
}

/// `raw` is the record that `entry` was read from.
pub fn read(entry: &Entry, raw: &str) -> Reading {
    // From client-go 0.31 on, what was the message is the error of this one.
    let unhandled = entry.get(&["err", "error"]).filter(|_| entry.message.ends_with("Unhandled Error"));
    let message = unhandled.unwrap_or(&entry.message);
    let is_lookalike = message.contains(KUBELET) || (message.ends_with(KNATIVE) && !raw.contains("knative.dev"));
    let marker = MARKERS.iter().find_map(|marker| marker.captures(message)).filter(|_| !is_lookalike);
    // kube-rs logs nothing itself: the program puts the error where it likes, and does not quote it.
    let marker = marker.or_else(|| KUBE_RS_FAILURE.captures(raw));
    let captured = |name| Some(marker.as_ref()?.name(name)?.as_str());

    let reconciler = entry.get(&RECONCILER_KEYS).or(captured("reconciler"));
    let reconciler = reconciler.or_else(|| first_group(LOGGER.captures(entry.get(&LOGGER_KEYS)?)?));
    let reconciler = reconciler.or_else(|| first_group(JAVA_THREAD.captures(raw)?));

    let reference = captured("reference").or_else(|| entry.get(&["object.ref", "span.object.ref"]));
    let subject = reference.and_then(kube_rs_subject).or_else(|| java_subject(raw)).unwrap_or_else(|| {
        let key = ["key", "name", "path"].into_iter().find_map(captured).or_else(|| entry.get(&KEY_KEYS));
        keyed_subject(entry, key.or_else(|| marker.as_ref().and_then(|_| entry.any_object_key())))
    });
    Reading { failed: marker.is_some(), reconciler: reconciler.map(Name::from), subject }
}

fn first_group<'a>(captures: Captures<'a>) -> Option<&'a str> {
    captures.iter().skip(1).flatten().next().map(|group| group.as_str())
}

/// `key` is a work queue's: `namespace/name`, or a name alone.
fn keyed_subject(entry: &Entry, key: Option<&str>) -> LogSubject {
    let (namespace, name) = match entry.get(&NAME_KEYS) {
        Some(name) => (entry.get(&NAMESPACE_KEYS).unwrap_or(""), name),
        None => key.map(|key| key.split_once('/').unwrap_or(("", key))).unwrap_or_default(),
    };
    let knative = entry.get(&["knative.dev/kind"]).map(|kind| kind.rsplit_once('.').unwrap_or(("", kind)));
    let group =
        entry.get(&GROUP_KEYS).or_else(|| entry.get(&["object.apiVersion", "resource.apiVersion"]).map(api_group));
    let (group, kind) = knative.unwrap_or((group.unwrap_or(""), entry.get(&KIND_KEYS).unwrap_or("")));
    subject(group, kind, namespace, name)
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
