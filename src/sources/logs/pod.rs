//! What we need to know of a Pod to read its logs.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};

use crate::model::{LogOrigin, Name, Time};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Pod {
    pub metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub namespace: Name,
    pub name: Name,
    pub uid: Name,
    labels: BTreeMap<String, String>,
    owner_references: Vec<Owner>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Owner {
    kind: String,
    name: String,
    controller: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    node_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: String,
    init_container_statuses: Vec<Container>,
    container_statuses: Vec<Container>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Container {
    pub name: Name,
    restart_count: u32,
    state: State,
    last_state: State,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    running: Option<IgnoredAny>,
    terminated: Option<Terminated>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Terminated {
    finished_at: Option<String>,
}

/// It changes whenever the container may have more to read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    pub restarts: u32,
    pub is_running: bool,
}

impl Pod {
    pub fn containers(&self) -> impl Iterator<Item = &Container> {
        self.status.container_statuses.iter().chain(&self.status.init_container_statuses)
    }

    pub fn has_ended(&self) -> bool {
        matches!(&*self.status.phase, "Succeeded" | "Failed")
    }

    pub fn origin(&self) -> LogOrigin {
        let Metadata { namespace, name, labels, owner_references, .. } = &self.metadata;
        let without = |name: &str, suffix: &str| name.strip_suffix(&format!("-{suffix}")).unwrap_or(name).into();
        let workload = match owner_references.iter().find(|owner| owner.controller) {
            // A static pod, such as the controller manager's.
            Some(owner) if owner.kind == "Node" => without(name, &self.spec.node_name),
            Some(owner) => without(&owner.name, labels.get("pod-template-hash").map_or("", String::as_str)),
            None => name.clone(),
        };
        LogOrigin::Pod { namespace: namespace.clone(), pod: name.clone(), workload }
    }
}

impl Container {
    pub fn run(&self) -> Run {
        Run { restarts: self.restart_count, is_running: self.state.running.is_some() }
    }

    pub fn has_run_since(&self, time: Time) -> bool {
        let ended = |state: &State| Time::parse(state.terminated.as_ref()?.finished_at.as_deref()?);
        // The end is cut to whole seconds.
        self.state.running.is_some() || ended(&self.state).max(ended(&self.last_state)) >= Some(time.plus_seconds(-1.0))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_log_belongs_to_the_pods_workload() {
        for (kind, owner, name) in [
            ("ReplicaSet", "op-7d9c5", "op-7d9c5-x2x9z"),
            ("StatefulSet", "op", "op-0"),
            ("Node", "node-1", "op-node-1"),
        ] {
            let owners = [json!({"kind": kind, "name": owner, "controller": true})];
            let metadata = json!({"name": name, "labels": {"pod-template-hash": "7d9c5"}, "ownerReferences": owners});
            let pod = Pod::deserialize(json!({"metadata": metadata, "spec": {"nodeName": "node-1"}})).unwrap();
            assert_eq!(pod.origin(), LogOrigin::Pod { namespace: "".into(), pod: name.into(), workload: "op".into() });
        }
    }
}
