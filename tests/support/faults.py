"""One small faulty controller for each kind of finding, all played side by side."""

import itertools
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

from . import objects
from .api import Api, ApiError, Object
from .cluster import Cluster
from .kubelet import Kubelet
from .waiting import Repeat

# An exporter config that shortens the waits. Five of the faults also need `--audit.file`.
QUICK_CONFIG = {
    "thresholds": {
        "sustainedSeconds": 15,
        "stuckLockSeconds": 15,
        "failingSeconds": 20,
        "stormSeconds": 30,
        "splitBrainSeconds": 20,
    }
}

KINDS = (
    "hot_loop",
    "field_fight",
    "recreate_loop",
    "condition_flap",
    "degraded_by_conflict",
    "conflict_loop",
    "error_loop",
    "noop_writes",
    "stuck_lock",
    "leader_flap",
    "write_storm",
    "read_storm",
    "split_brain",
)


class Faults:
    """Plays every fault in a new namespace until stopped. Each fault's object is named for its kind: "hot-loop".

    Controllers and the API group carry `prefix`, so that two players on one cluster are not taken for one incident.
    """

    def __init__(self, cluster: Cluster, prefix: str) -> None:
        self._cluster, self._prefix = cluster, prefix
        self._stack = ExitStack()
        self._group = f"{prefix}.faults.example"
        self.widgets = f"widgets.{self._group}"
        cluster.install_crd(self._group, "Widget")
        self.namespace = cluster.create_namespace(prefix)
        self._stack.callback(cluster.delete_namespace, self.namespace)
        self._kubelet = self._stack.enter_context(Kubelet(cluster, self.namespace))

    def controller(self, kind: str) -> str:
        """The name of a fault's culprit. The fight's other party is `controller("rival")`."""
        return f"{self._prefix}-{_dashed(kind)}"

    def start(self) -> None:
        """Call this once the exporter is ready."""
        for kind in KINDS:
            getattr(self, f"_{kind}")(self._client(kind), _dashed(kind))

    def _client(self, kind: str) -> Api:
        name = self.controller(kind)
        everything = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]
        return self._cluster.api.acting_as(name, self._cluster.create_account(self.namespace, name, everything))

    def _every(self, seconds: float, *steps: Callable[[], object]) -> None:
        """Takes the steps in turn, for ever, with a pause after each."""
        turns = itertools.cycle(steps)
        self._stack.enter_context(Repeat(seconds, lambda: next(turns)()))

    def _widget(self, name: str) -> Object:
        return self._cluster.api.create(objects.make(f"{self._group}/v1", "Widget", self.namespace, name, spec={}))

    def _deploy(self, name: str, replicas: int) -> list[Object]:
        """Returns the running Pods of a controller, which have its account."""
        self._cluster.api.create(objects.deployment(self.namespace, name, replicas, serviceAccountName=name))
        return self._kubelet.wait_running(f"app={name}", replicas)

    def _hot_loop(self, api: Api, name: str) -> None:
        widget = self._widget(name)
        self._every(0.2, lambda: api.patch(widget, {"status": {"checkedAt": objects.now(precise=True)}}, "status"))

    def _field_fight(self, api: Api, name: str) -> None:
        """Over three objects, which makes one finding with no name."""
        rival = self._client("rival")
        contested = [api.create(objects.config_map(self.namespace, f"{name}-{n}", mode="start")) for n in range(3)]

        def set_all(writer: Api, mode: str) -> None:
            for config in contested:
                writer.patch(config, {"data": {"mode": mode}})

        self._every(1, lambda: set_all(api, "strict"), lambda: set_all(rival, "lax"))

    def _recreate_loop(self, api: Api, name: str) -> None:
        config = objects.config_map(self.namespace, name, content="always the same")
        self._every(1, lambda: api.create(config), lambda: api.delete(config))

    def _condition_flap(self, api: Api, name: str) -> None:
        widget = self._widget(name)
        self._every(
            2,
            lambda: _report(api, widget, "Ready", True, "Reachable"),
            lambda: _report(api, widget, "Ready", False, "Unreachable"),
        )

    def _degraded_by_conflict(self, api: Api, name: str) -> None:
        widget = self._widget(name)
        message = (
            'Operation cannot be fulfilled on daemonsets.apps "agent": the object has been modified; '
            "please apply your changes to the latest version and try again"
        )
        self._every(
            2,
            lambda: _report(api, widget, "Degraded", False, "AsExpected"),
            lambda: _report(api, widget, "Degraded", True, "SyncFailed", message),
        )

    def _conflict_loop(self, api: Api, name: str) -> None:
        stale = api.create(objects.config_map(self.namespace, name, step="read"))
        api.patch(stale, {"data": {"step": "first update"}})
        self._every(0.5, lambda: _refused(409, lambda: api.update(stale | {"data": {"step": "second update"}})))

    def _error_loop(self, api: Api, name: str) -> None:
        frozen = api.create(objects.config_map(self.namespace, name, size="1") | {"immutable": True})
        self._every(1, lambda: _refused(422, lambda: api.update(frozen | {"data": {"size": "2"}})))

    def _noop_writes(self, api: Api, name: str) -> None:
        stored = api.create(objects.config_map(self.namespace, name, size="1"))
        self._every(0.3, lambda: api.update(stored))

    def _stuck_lock(self, api: Api, name: str) -> None:
        """Leader-for-life, whose holder is evicted and replaced."""
        [holder] = self._deploy(api.user_agent, replicas=1)
        owner = {"apiVersion": "v1", "kind": "Pod", **{key: holder["metadata"][key] for key in ("name", "uid")}}
        api.create(objects.make("v1", "ConfigMap", self.namespace, name, metadata={"ownerReferences": [owner]}))
        self._kubelet.evict(holder)

    def _leader_flap(self, api: Api, name: str) -> None:
        lease = api.create(objects.lease(self.namespace, name, "replica-0"))
        transitions = itertools.count(1)

        def take_over() -> None:
            count, now = next(transitions), objects.now(precise=True)
            taken = {"holderIdentity": f"replica-{count % 3}", "leaseTransitions": count, "acquireTime": now}
            api.patch(lease, {"spec": taken | {"renewTime": now}})

        self._every(3, take_over)

    def _write_storm(self, api: Api, name: str) -> None:
        """Each line of its log becomes a new Event."""
        widget, numbers = self._widget(name), itertools.count()
        involved = {"apiVersion": widget["apiVersion"], "kind": "Widget", "namespace": self.namespace, "name": name}

        def announce() -> None:
            event = objects.make("v1", "Event", self.namespace, f"{name}.{next(numbers):x}", type="Normal", count=1)
            event["involvedObject"] = involved | {"uid": widget["metadata"]["uid"]}
            event |= {"reason": "Logging", "message": "Nothing to do.", "source": {"component": api.user_agent}}
            api.create(event | {"firstTimestamp": objects.now(), "lastTimestamp": objects.now()})

        self._every(0.15, announce)

    def _read_storm(self, api: Api, name: str) -> None:
        unchanging = self._cluster.api.create(objects.config_map(self.namespace, name, size="1"))
        self._every(0.15, lambda: api.get(unchanging))

    def _split_brain(self, api: Api, name: str) -> None:
        """The first leader loses the Lease, and goes on serving each new Widget beside its successor."""
        account = api.user_agent
        pods = self._deploy(account, replicas=2)
        deposed, leader = (api.acting_as(account, self._cluster.token(self.namespace, account, pod)) for pod in pods)
        first_holder, second_holder = (f"{pod['metadata']['name']}_{uuid.uuid4()}" for pod in pods)
        lease = deposed.create(objects.lease(self.namespace, name, first_holder, seconds=30))
        taken = {"holderIdentity": second_holder, "leaseTransitions": 1, "acquireTime": objects.now(precise=True)}
        self._every(4, lambda: leader.patch(lease, {"spec": taken | {"renewTime": objects.now(precise=True)}}))
        numbers = itertools.count()

        def allocate_twice() -> None:
            number = next(numbers)
            claim = self._widget(f"{name}-{number}")
            deposed.update(claim | {"status": {"port": 30000 + number}}, "status")
            _refused(409, lambda: leader.update(claim | {"status": {"port": 40000 + number}}, "status"))

        self._every(3, allocate_twice)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()


def _dashed(kind: str) -> str:
    return kind.replace("_", "-")


def _report(api: Api, widget: Object, condition: str, holds: bool, reason: str, message: str = "") -> None:
    entry = {"type": condition, "status": str(holds), "reason": reason, "message": message}
    api.patch(widget, {"status": {"conditions": [entry | {"lastTransitionTime": objects.now()}]}}, "status")


def _refused(code: int, write: Callable[[], object]) -> None:
    try:
        write()
    except ApiError as error:
        if error.code != code:
            raise
    else:
        raise AssertionError(f"the write was meant to get {code}")
