"""A stand-in for the kubelet, which cannot run without a container engine."""

import contextlib
import itertools
import secrets
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Self

import requests

from . import objects
from .api import ApiError, Object
from .cluster import NODE_POOL_LABEL, Cluster
from .container_logs import ContainerLog, LogServer
from .tls import Authority
from .waiting import Repeat, eventually

LEASE_RENEWAL_SECONDS = 10
# It polls where a real kubelet watches, and twice a second would be a read storm.
SYNC_SECONDS = 0.7
JOB_RUN_TIME = timedelta(seconds=2)


class Kubelet:
    """One Node for a namespace's Pods.

    They become Running and Ready; those that do not restart succeed soon after; deleted ones go away.
    """

    def __init__(self, cluster: Cluster, namespace: str, sync_seconds: float = SYNC_SECONDS) -> None:
        self.name = f"node-{secrets.token_hex(4)}"
        self._namespace = namespace
        self._api = cluster.api.acting_as("kubelet")
        self._addresses = (f"10.244.{n // 250}.{n % 250 + 1}" for n in itertools.count())
        self._server = LogServer(Authority(cluster.directory / self.name).issue("kubelet"))
        labels = {NODE_POOL_LABEL: namespace, "kubernetes.io/hostname": self.name, "kubernetes.io/os": "linux"}
        self.node = self._api.create(objects.make("v1", "Node", None, self.name, metadata={"labels": labels}))
        self.set_ready(True)
        if not cluster.has_controllers:
            self._api.patch(self.node, {"spec": {"taints": None}})
        lease = objects.lease("kube-node-lease", self.name, self.name, seconds=40)
        owner = {"apiVersion": "v1", "kind": "Node", "name": self.name, "uid": self.node["metadata"]["uid"]}
        lease["metadata"]["ownerReferences"] = [owner]
        self._lease = self._api.create(lease)
        self._loops = [Repeat(LEASE_RENEWAL_SECONDS, self._renew_lease), Repeat(sync_seconds, self._sync_pods)]

    def set_ready(self, ready: bool) -> None:
        resources = {"cpu": "64", "memory": "256Gi", "pods": "500"}
        condition = _condition("Ready", ready) | {
            "reason": "KubeletReady" if ready else "KubeletNotReady",
            "lastHeartbeatTime": objects.now(),
        }
        status = {
            "capacity": resources,
            "allocatable": resources,
            "conditions": [condition],
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self._server.server_port}},
        }
        self._api.patch(self.node, {"status": status}, "status")

    def pods(self, selector: str = "") -> list[Object]:
        on_this_node = f"spec.nodeName={self.name}"
        return self._api.items("v1", "Pod", self._namespace, fieldSelector=on_this_node, labelSelector=selector)

    def wait_running(self, selector: str = "", count: int = 1) -> list[Object]:
        """Waits until exactly `count` Pods that match a label selector run here, and returns them."""

        def running() -> list[Object]:
            pods = [pod for pod in self.pods(selector) if pod["status"]["phase"] == "Running"]
            assert len(pods) == count, f"{len(pods)} run"
            return pods

        return eventually(running, f"{count} running Pods {selector}")

    def log(self, pod: Object, container: str | None = None) -> ContainerLog:
        """The log of a Pod's container, by default its first."""
        container = container or pod["spec"]["containers"][0]["name"]
        return self._server.logs[self._namespace, pod["metadata"]["name"], container]

    def restart_containers(self, pod: Object) -> None:
        statuses = self._api.get(pod)["status"]["containerStatuses"]
        for status in statuses:
            self.log(pod, status["name"]).restart()
            last_state = _terminated(status, exit_code=1)["state"]
            status |= _running(status) | {"restartCount": status["restartCount"] + 1, "lastState": last_state}
        self._api.patch(pod, {"status": {"containerStatuses": statuses}}, "status")

    def finish(self, pod: Object, phase: str = "Succeeded", **more_status: str) -> None:
        """Ends a Pod's containers, and leaves the Pod in place."""
        exit_code = 0 if phase == "Succeeded" else 137
        statuses = self._api.get(pod)["status"].get("containerStatuses", [])
        for container in statuses:
            self.log(pod, container["name"]).end()
        reason = {"reason": "PodCompleted" if phase == "Succeeded" else "PodFailed"}
        status = {
            "phase": phase,
            "conditions": [_condition(kind, False) | reason for kind in ("ContainersReady", "Ready")],
            "containerStatuses": [_terminated(container, exit_code) for container in statuses],
        }
        self._api.patch(pod, {"status": status | more_status}, "status", "strategic-merge")

    def evict(self, pod: Object) -> None:
        """As under node pressure: the Pod fails, but is not deleted."""
        self.finish(pod, "Failed", reason="Evicted", message="The node was low on resource: memory.")

    def _renew_lease(self) -> None:
        with _tolerating_races():
            self._api.patch(self._lease, {"spec": {"renewTime": objects.now(precise=True)}})

    def _sync_pods(self) -> None:
        with _tolerating_races():
            for pod in self.pods():
                self._sync(pod)

    def _sync(self, pod: Object) -> None:
        phase = pod["status"]["phase"]
        if "deletionTimestamp" in pod["metadata"]:
            if phase in ("Pending", "Running"):
                self.finish(pod)
            if pod["metadata"]["deletionGracePeriodSeconds"]:
                self._api.delete(pod, gracePeriodSeconds=0, preconditions={"uid": pod["metadata"]["uid"]})
        elif phase == "Pending":
            self._start(pod)
        elif phase == "Running" and _has_done_its_job(pod):
            self.finish(pod)

    def _start(self, pod: Object) -> None:
        address = next(self._addresses)
        status = {
            "phase": "Running",
            "startTime": objects.now(),
            "hostIP": "127.0.0.1",
            "podIP": address,
            "podIPs": [{"ip": address}],
            "conditions": [_condition(kind, True) for kind in ("Initialized", "ContainersReady", "Ready")],
            "containerStatuses": [_running(container) for container in pod["spec"]["containers"]],
        }
        self._api.patch(pod, {"status": status}, "status", "strategic-merge")

    def stop(self) -> None:
        """Removes the Node. The controller manager then collects its Pods."""
        self._server.stop()
        for loop in self._loops:
            loop.stop()
        with _tolerating_races():
            self._api.delete(self._lease)
            self._api.delete(self.node)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


@contextlib.contextmanager
def _tolerating_races() -> Iterator[None]:
    """Lets races with other writers and outages of the API server pass, but not our own mistakes."""
    try:
        yield
    except requests.RequestException:
        pass
    except ApiError as error:
        if error.code in (400, 422):
            raise


def _has_done_its_job(pod: Object) -> bool:
    run_time = datetime.now(UTC) - datetime.fromisoformat(pod["status"]["startTime"])
    return pod["spec"]["restartPolicy"] != "Always" and run_time > JOB_RUN_TIME


def _condition(kind: str, holds: bool) -> Object:
    return {"type": kind, "status": str(holds), "lastTransitionTime": objects.now()}


def _running(container: Object) -> Object:
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": container["image"],
        "containerID": f"containerd://{secrets.token_hex(32)}",
        "ready": True,
        "started": True,
        "restartCount": 0,
        "state": {"running": {"startedAt": objects.now()}},
    }


def _terminated(status: Object, exit_code: int) -> Object:
    ending = {
        "exitCode": exit_code,
        "reason": "Error" if exit_code else "Completed",
        "containerID": status["containerID"],
        "startedAt": status["state"].get("running", {}).get("startedAt"),
        "finishedAt": objects.now(),
    }
    return status | {"ready": False, "started": False, "state": {"terminated": ending}}
