//! Which pods run a controller, for the source that follows their logs.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::{
    locks::{self, Locks},
    objects::Objects,
};
use crate::{
    engine::{
        object::facts::PodState,
        writers::{Identity, managers},
    },
    model::{Controller, LogOrigin, Name, ObjectRef},
};

/// A larger workload is an agent on every node, or an application. Its logs would take every stream.
const MAX_REPLICAS: usize = 10;

/// Programs keep their locks here while they run elsewhere.
const SHARED_NAMESPACES: [&str; 2] = ["kube-system", "default"];

#[derive(Default)]
struct Workload<'w> {
    pods: Vec<&'w Name>,
    is_a_controller: bool,
}

/// The live pods of each workload that holds a lock, or that goes by the name of a controller that `has_written`.
pub fn controller_pods(
    objects: &Objects,
    locks: &Locks,
    identity: &Identity,
    has_written: impl Fn(&Controller) -> bool,
) -> BTreeSet<ObjectRef> {
    let mut holders: HashSet<(&str, &str)> = HashSet::default();
    for (object, lock) in locks.0.iter().filter(|(_, lock)| lock.exists) {
        holders.insert((&object.namespace, locks::host(&lock.record.holder)));
    }
    let mut workloads: HashMap<(&Name, &str), Workload> = HashMap::default();
    for (namespace, name, tracked) in objects.of_resource("pods") {
        let Some(pod) = &tracked.pod else { continue };
        let runs_a_job = tracked.owner.as_ref().is_some_and(|owner| &*owner.resource == "jobs.batch");
        if runs_a_job || !matches!(pod.state, PodState::Running | PodState::CrashLooping) {
            continue;
        }
        let workload = workloads.entry((namespace, &pod.workload)).or_default();
        if workload.pods.len() > MAX_REPLICAS {
            continue;
        }
        workload.pods.push(name);
        let origin =
            LogOrigin::Pod { namespace: namespace.clone(), pod: name.clone(), workload: (*pod.workload).into() };
        let controller = identity.of_log(&origin);
        let writes = !controller.is_unknown() && !managers::is_hand_tool(&controller) && has_written(&controller);
        let mut lock_namespaces = SHARED_NAMESPACES.into_iter().chain([&**namespace]);
        workload.is_a_controller |= writes || lock_namespaces.any(|place| holders.contains(&(place, name)));
    }
    let mut found = BTreeSet::new();
    for ((namespace, _), workload) in workloads {
        if workload.is_a_controller && workload.pods.len() <= MAX_REPLICAS {
            found.extend(workload.pods.into_iter().map(|name| ObjectRef::new("pods", namespace, name)));
        }
    }
    found
}
