"""The Go program in tests/operator, installed and run as a real operator would be."""

import fcntl
import functools
import itertools
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from . import objects
from .api import Object
from .cluster import Cluster
from .container_logs import ContainerLog
from .exporter import Metrics
from .kubelet import Kubelet
from .pod_process import PodProcess
from .process import REPOSITORY, Argument, free_port, http, run
from .waiting import Repeat, eventually

# What a Widget must declare for a bug, beyond its image.
SPECS: dict[str, Object] = {
    "many-objects": {"interval": "10m0s"},
    "slow-pass": {"interval": "10m0s"},
    "requeue-at-once": {"periodSeconds": 10},
}
GROUP = "operator.example"
WIDGETS = f"widgets.{GROUP}"
RULES = [
    {"apiGroups": [GROUP], "resources": ["widgets", "widgets/status"], "verbs": ["*"]},
    {"apiGroups": [""], "resources": ["configmaps", "pods"], "verbs": ["*"]},
    {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["*"]},
]


@functools.cache
def operator_binary() -> Path:
    source = REPOSITORY / "tests/operator"
    with (source / "main.go").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run(REPOSITORY / "tests/tools/quick-go", source, "build", "-ldflags=-s", timeout=900)
    return source / "operator"


class Replica(PodProcess):
    """One Pod of the operator, with its metrics."""

    def __init__(self, command: list[Argument], pod: Object, log_path: Path, pod_log: ContainerLog) -> None:
        self.address = f"127.0.0.1:{free_port()}"
        super().__init__([*command, f"--metrics-bind-address={self.address}"], pod, log_path, pod_log)

    def metrics(self) -> Metrics:
        return Metrics(http("GET", f"http://{self.address}/metrics").text)

    def is_idle(self) -> bool:
        metrics = self.metrics()
        busy = metrics.total("controller_runtime_active_workers") or metrics.total("workqueue_depth")
        return bool(metrics.total("controller_runtime_reconcile_total", result="success")) and not busy


class Operator:
    """Installs a Deployment, a ServiceAccount and some Widgets, the first called "shop". Nothing runs until `start`.

    `name` is that of the Deployment and the account, and by default of the field manager too.
    Several `pods` elect a leader with a Lease.
    """

    def __init__(
        self,
        cluster: Cluster,
        namespace: str,
        bug: str,
        fixed: bool = False,
        name: str = "widget-operator",
        field_manager: str | None = None,
        log_format: str = "json",
        pods: int = 1,
        widgets: int = 1,
    ) -> None:
        self.namespace, self.bug, self.fixed, self.name = namespace, bug, fixed, name
        self.replicas: list[Replica] = []
        self._cluster, self._api, self._pods = cluster, cluster.api, pods
        self._releases = itertools.count()
        # From verbosity 2 on, controller-runtime does not sample its log.
        self._flags = [f"--field-manager={field_manager or name}", f"--zap-encoder={log_format}", "--zap-log-level=2"]
        self._flags.append(f"--leader-elect={pods > 1}")
        operator_binary()
        cluster.install_crd(GROUP, "Widget")
        cluster.create_account(namespace, name, RULES)
        self.widget = self._create_widget("shop")
        for number in range(1, widgets):
            self._create_widget(f"shop-{number}")
        self._operand = self._api.create(objects.config_map(namespace, "shop", image="a"))
        self._api.create(objects.deployment(namespace, name, pods, serviceAccountName=name))
        self._cleanup = ExitStack()
        self.kubelet = self._cleanup.enter_context(Kubelet(cluster, namespace))

    def _create_widget(self, name: str) -> Object:
        spec = {"image": "a", **SPECS.get(self.bug, {})}
        return self._api.create(objects.make(f"{GROUP}/v1", "Widget", self.namespace, name, spec=spec))

    def command(self, pod: Object | None = None) -> list[Argument]:
        """What runs in the Deployment's Pod, with that Pod's token. SIGTERM ends it with status 0."""
        pod = pod or self.kubelet.wait_running(f"app={self.name}")[0]
        kubeconfig = self._cluster.write_kubeconfig(self._cluster.token(self.namespace, self.name, pod))
        place = [f"--kubeconfig={kubeconfig}", f"--namespace={self.namespace}", f"--pod={pod['metadata']['name']}"]
        return [operator_binary(), f"--bug={self.bug}", f"--fixed={self.fixed}", *place, *self._flags]

    def start(self) -> None:
        """Runs the operator, and does to it whatever its bug needs in order to show. Its fix gets the same."""
        self._run_new_pods()
        replica = self.replicas[0]
        replica.wait_until(replica.metrics, "the operator serves metrics")
        if self.bug == "evicted-leader":
            eventually(lambda: self.status().get("conditions"), "the leader to work")
            # A reconcile that the eviction cut short would be logged, and the metrics that count it would be gone.
            eventually(replica.is_idle, "its reconcile to end")
            replica.stop()
            self.kubelet.evict(replica.pod)
            self._run_new_pods()
        elif self.bug == "degraded-by-conflict":
            self._cleanup.enter_context(Repeat(6, self._race_for_the_operand))

    def lose(self, replica: Replica) -> None:
        """Kills a replica before it can release anything, deletes its Pod, and runs the Pod that replaces it."""
        replica.kill()
        self._api.delete(replica.pod, gracePeriodSeconds=0)
        self._run_new_pods()

    def _run_new_pods(self) -> None:
        for pod in self.kubelet.wait_running(f"app={self.name}", self._pods):
            name = pod["metadata"]["name"]
            if all(replica.pod["metadata"]["name"] != name for replica in self.replicas):
                log_path = self._cluster.directory / f"{self.namespace}-{name}.log"
                replica = Replica(self.command(pod), pod, log_path, self.kubelet.log(pod))
                self.replicas.append(self._cleanup.enter_context(replica))

    def _race_for_the_operand(self) -> None:
        """A user asks for a new image, and a backup tool marks the ConfigMap while the operator renders it."""
        image = f"release-{next(self._releases)}"
        self._api.acting_as("kubectl-set").patch(self.widget, {"spec": {"image": image}})
        time.sleep(1)
        self._api.acting_as("backup").patch(self._operand, {"metadata": {"annotations": {"saved": objects.now()}}})

    def status(self) -> Object:
        return self._api.get(self.widget).get("status", {})

    def make_idle(self) -> None:
        """Pauses the Widget, and deletes an evicted leader's Pod, as the person on call would."""
        for pod in self._api.items("v1", "Pod", self.namespace, fieldSelector="status.phase=Failed"):
            self._api.request("DELETE", self._api.path(pod))
        self._api.patch(self.widget, {"spec": {"paused": True}})

    def responses(self, code: int) -> float:
        """By the newest replica's own metrics."""
        return self.replicas[-1].metrics().total("rest_client_requests_total", code=str(code)) or 0

    def reconcile_errors(self) -> dict[str, float]:
        """For each reconciler, by the newest replica's own metrics."""
        samples = self.replicas[-1].metrics().samples("controller_runtime_reconcile_errors_total")
        return {sample.labels["controller"]: sample.value for sample in samples}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()
