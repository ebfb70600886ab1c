"""A healthy control plane, watched whole from its first minute, gives no finding at all, not even at `info`."""

import json
import shutil

import pytest
from support import Kubelet, consistently, eventually, objects, run_cli
from support.exporter import start_recording


def workloads(namespace):
    """Work for the built-in controllers that a cluster without cloud or metrics can do."""

    def managed(kind, name, **spec):
        pods = objects.deployment(namespace, name)["spec"]
        del pods["replicas"]
        return objects.make("apps/v1", kind, namespace, name, spec=pods | spec)

    job = {"spec": {"template": {"spec": objects.pod_spec(restartPolicy="Never")}}}
    schedule = {"schedule": "* * * * *", "successfulJobsHistoryLimit": 1, "jobTemplate": job}
    budget = {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "web"}}}
    return [
        objects.make("v1", "ResourceQuota", namespace, "pods", spec={"hard": {"pods": "100"}}),
        objects.make("policy/v1", "PodDisruptionBudget", namespace, "web", spec=budget),
        objects.make("batch/v1", "CronJob", namespace, "report", spec=schedule),
        objects.deployment(namespace, "web", replicas=4),
        objects.service(namespace, "web"),
        managed("StatefulSet", "store", replicas=3, serviceName="store"),
        objects.service(namespace, "store"),
        managed("DaemonSet", "agent"),
    ]


@pytest.mark.parametrize("minutes", [2, pytest.param(10, marks=[pytest.mark.full, pytest.mark.timeout(1500)])])
def test_a_healthy_cluster_gives_no_finding(start_control_plane, serve, cleanup, tmp_path, minutes):
    plane = start_control_plane()
    exporters = [
        serve(kubeconfig=plane.kubeconfig),
        serve("--watch-secrets", "--audit.file", plane.audit_log, kubeconfig=plane.kubeconfig),
    ]
    (saved := tmp_path / "saved").mkdir()
    recorder = cleanup.enter_context(start_recording(saved / "watch.jsonl", plane.kubeconfig))
    plane.start_controllers()
    namespace, short_lived = plane.create_namespace(), plane.create_namespace()
    # The two poll under one name, so together they keep the pace of one.
    nodes = [cleanup.enter_context(Kubelet(plane, namespace, sync_seconds=1.5)) for _ in range(2)]
    for workload in workloads(namespace):
        plane.api.create(workload)
    plane.install_crd("healthy.example", "Gadget")
    plane.api.create(objects.make("healthy.example/v1", "Gadget", short_lived, "unused", spec={}))

    def wait_rolled_out():
        for workload in ("deployment/web", "statefulset/store", "daemonset/agent"):
            plane.kubectl("-n", namespace, "rollout", "status", workload)

    wait_rolled_out()
    plane.kubectl("-n", namespace, "rollout", "restart", "deployment,statefulset,daemonset")
    wait_rolled_out()
    plane.kubectl("drain", nodes[0].name, "--ignore-daemonsets")
    plane.kubectl("uncordon", nodes[0].name)
    plane.delete_namespace(short_lived)
    wait_rolled_out()

    def are_silent():
        findings = [finding for exporter in exporters for finding in exporter.findings()]
        assert not findings, json.dumps(findings, indent=1)
        return True

    consistently(are_silent, minutes * 60, interval=5)

    for exporter in exporters:
        assert exporter.report()["coverage"]["resources_not_watched"] == 0
        metrics = exporter.metrics()
        assert all(source.value == 1 for source in metrics.samples("hotloop_source_up"))
        for writer in ("kube-controller-manager", "kube-scheduler", "kube-apiserver", "kubelet"):
            assert metrics.total("hotloop_resource_version_bumps_total", controller=writer), writer
        assert not metrics.total("hotloop_input_skipped_total")
    eventually(lambda: exporters[1].metrics().total("hotloop_conflicts_total", source="audit"), "absorbed conflicts")

    recorder.stop()
    # This also holds the API server's own start, from before any exporter could watch.
    audit_log = shutil.copy(plane.audit_log, saved)
    for files in (saved, audit_log):
        assert json.loads(run_cli("analyze", files, "-o", "json").stdout)["findings"] == []
