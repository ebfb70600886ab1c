//! Kubernetes' own programs, and what they report as a matter of course.

/// Programs that run Kubernetes' own loops, each under a ServiceAccount named for it.
const CONTROL_PLANES: [&str; 4] = ["kube-controller-manager", "cloud-controller-manager", "k3s", "kubelite"];

/// The rate alerts leave out the same programs.
pub const BUILT_IN: [&str; 7] = [
    "kube-controller-manager",
    "cloud-controller-manager",
    "kube-scheduler",
    "kube-apiserver",
    "kubelet",
    "k3s",
    "kubelite",
];

/// The groups whose status follows containers, nodes and load.
const WORKLOAD_GROUPS: [&str; 5] = ["", "apps", "batch", "autoscaling", "policy"];

pub fn is_control_plane(controller: &str) -> bool {
    CONTROL_PLANES.contains(&controller)
}

pub fn is_built_in(controller: &str) -> bool {
    BUILT_IN.contains(&controller)
}

/// Whether the resource is served by Kubernetes itself rather than defined by an add-on.
pub fn is_built_in_resource(resource: &str) -> bool {
    let group = resource.split_once('.').map_or("", |(_, group)| group);
    !group.contains('.')
        || (group.ends_with(".k8s.io") && group.matches('.').count() <= 3 && !group.starts_with("gateway."))
}

/// Whether the field says what happens elsewhere, so that it changes as often as the world does.
pub fn reports(controller: &str, resource: &str, field: &str) -> bool {
    let group = resource.split_once('.').map_or("", |(_, group)| group);
    let is_workload = WORKLOAD_GROUPS.contains(&group);
    let is_status = field.starts_with(".status");
    if matches!(resource, "endpoints" | "endpointslices.discovery.k8s.io") {
        // Their controllers set and remove an annotation of their own, which is mostly the only one.
        let is_theirs = !field.starts_with(".metadata")
            || field == ".metadata.annotations"
            || field.contains("endpoints.kubernetes.io/");
        return is_built_in(controller) || (controller == "unknown" && is_theirs);
    }
    if is_built_in(controller) {
        return is_status
            || (is_workload && field.starts_with(".metadata.annotations"))
            || field.starts_with(".spec.taints");
    }
    // Removals leave no trace. And whatever its manager is called, the node's agent writes a pod's own state.
    let is_the_agents = ["ontainerStatuses", ".status.phase", "[type=Ready]", "[type=ContainersReady]"];
    is_status
        && ((controller == "unknown" && is_workload)
            || (resource == "pods" && is_the_agents.iter().any(|part| field.contains(part))))
}

/// Whether its Warning Events are always about an application or a node.
pub fn warns_of_others(component: &str) -> bool {
    matches!(component, "kubelet" | "node-controller") || component.ends_with("scheduler")
}
