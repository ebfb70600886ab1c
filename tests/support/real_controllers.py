"""prometheus-operator, Traefik and an operator on kopf. `tests/tools/install --full` installs them.

Each works in one namespace, and listens on loopback or not at all.
"""

import functools
import shutil
from abc import ABC, abstractmethod
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import yaml

from . import objects
from .api import Object
from .cluster import RBAC, Cluster
from .exporter import Metrics
from .kubelet import Kubelet
from .pod_process import PodProcess
from .process import REPOSITORY, Argument, free_port, http, run
from .waiting import eventually


class Installation(ABC):
    """A Deployment and a ServiceAccount, both called `name`. `start` runs the program as the Deployment's Pod."""

    program: str
    process: PodProcess

    def __init__(self, cluster: Cluster, namespace: str, kubelet: Kubelet, name: str, rules: list[Object]) -> None:
        assert shutil.which(self.program), f"{self.program} is not on PATH: run `tests/tools/install --full`"
        self.namespace, self.name = namespace, name
        self.address = f"127.0.0.1:{free_port()}"
        self._cluster, self._kubelet = cluster, kubelet
        self._running = ExitStack()
        cluster.create_account(namespace, name, rules, cluster_wide=True)
        cluster.api.create(objects.deployment(namespace, name, serviceAccountName=name))

    @abstractmethod
    def _arguments(self) -> list[Argument]: ...

    @abstractmethod
    def _is_ready(self) -> bool: ...

    def start(self, *flags: Argument) -> None:
        """Returns once the program works. If it runs already, its Pod is replaced."""
        if hasattr(self, "process"):
            self._running.close()
            self._cluster.api.delete(self.process.pod, gracePeriodSeconds=0)
        [pod] = self._kubelet.wait_running(f"app={self.name}")
        token = self._cluster.token(self.namespace, self.name, pod)
        env = {"KUBECONFIG": str(self._cluster.write_kubeconfig(token, self.namespace))}
        log_path = self._cluster.directory / f"{self.namespace}-{pod['metadata']['name']}.log"
        command = [self.program, *self._arguments(), *flags]
        self.process = self._running.enter_context(PodProcess(command, pod, log_path, self._kubelet.log(pod), env))
        self.process.wait_until(self._is_ready, f"{self.name} is ready")

    def revoke(self, verb: str, resource: str) -> None:
        """Takes one verb out of the role's rule for a resource, as an outdated chart would lack it."""
        api = self._cluster.api
        role = api.get(objects.make(f"{RBAC}/v1", "ClusterRole", None, f"{self.namespace}-{self.name}"))
        [rule] = [rule for rule in role["rules"] if resource in rule["resources"]]
        if rule["verbs"] == ["*"]:
            rule["verbs"] = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"]
        rule["verbs"].remove(verb)
        api.update(role)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()


@functools.cache
def _prometheus_operator_examples() -> Path:
    module = "github.com/prometheus-operator/prometheus-operator"
    listed = run("go", "-C", REPOSITORY / "tests/operator", "list", "-m", "-f", "{{.Dir}}", module)
    return Path(listed.stdout.strip()) / "example"


class PrometheusOperator(Installation):
    """With its own CRDs and role. The CRDs are large, so give it a private control plane that has controllers."""

    program = "prometheus-operator"
    GROUP = "monitoring.coreos.com"
    # It leaves out the controllers whose CRDs are absent.
    PLURALS = (
        "alertmanagers",
        "alertmanagerconfigs",
        "prometheuses",
        "prometheusrules",
        "servicemonitors",
        "podmonitors",
        "probes",
    )

    def __init__(self, cluster: Cluster, namespace: str, kubelet: Kubelet, name: str = "prometheus-operator") -> None:
        examples = _prometheus_operator_examples()
        role = yaml.safe_load((examples / "rbac/prometheus-operator/prometheus-operator-cluster-role.yaml").read_text())
        super().__init__(cluster, namespace, kubelet, name, role["rules"])
        crds = [f"--filename={examples}/prometheus-operator-crd/{self.GROUP}_{plural}.yaml" for plural in self.PLURALS]
        cluster.kubectl("apply", "--server-side", *crds)
        cluster.kubectl("wait", "--for=condition=Established", "--timeout=120s", *crds)

    def _arguments(self) -> list[Argument]:
        return [f"--web.listen-address={self.address}", f"--namespaces={self.namespace}"]

    def _is_ready(self) -> bool:
        return self.metrics().total("prometheus_operator_ready") == len(["prometheus", "alertmanager"])

    def metrics(self) -> Metrics:
        return Metrics(http("GET", f"http://{self.address}/metrics").text)

    def create(self, kind: str, name: str, **spec: object) -> Object:
        """Creates a Prometheus, an Alertmanager or another of its kinds, as a person would."""
        created = objects.make(f"{self.GROUP}/v1", kind, self.namespace, name, spec=spec)
        return self._cluster.api.acting_as("kubectl-create").create(created)

    def wait_available(self, server: Object) -> None:
        """Waits until a Prometheus or an Alertmanager runs as its present spec asks."""

        def is_available() -> bool:
            stored = self._cluster.api.get(server)
            conditions = stored.get("status", {}).get("conditions", [])
            seen = [(it["type"], it["status"], it.get("observedGeneration")) for it in conditions]
            assert ("Available", "True", stored["metadata"]["generation"]) in seen, conditions
            return True

        eventually(is_available, f"the {server['kind']} to be available")


class Traefik(Installation):
    """Publishes `published_ip` in the status of the Ingresses of its class. It is sent no traffic."""

    program = "traefik"

    def __init__(self, cluster: Cluster, namespace: str, kubelet: Kubelet, name: str, published_ip: str) -> None:
        read = ["get", "list", "watch"]
        rules: list[Object] = [
            {"apiGroups": [""], "resources": ["services", "secrets", "nodes"], "verbs": read},
            {"apiGroups": ["discovery.k8s.io"], "resources": ["endpointslices"], "verbs": read},
            {"apiGroups": ["networking.k8s.io"], "resources": ["ingresses", "ingressclasses"], "verbs": read},
            {"apiGroups": ["networking.k8s.io"], "resources": ["ingresses/status"], "verbs": ["update"]},
        ]
        super().__init__(cluster, namespace, kubelet, name, rules)
        self.published_ip = published_ip

    def serve_class(self, ingress_class: str) -> None:
        self.start(f"--providers.kubernetesingress.ingressclass={ingress_class}")

    def _arguments(self) -> list[Argument]:
        return [
            "--global.checknewversion=false",
            "--global.sendanonymoususage=false",
            f"--entrypoints.traefik.address={self.address}",
            # Without one of its own, it would open port 80 on every interface.
            f"--entrypoints.web.address=127.0.0.1:{free_port()}",
            "--ping",
            "--log.level=INFO",
            f"--providers.kubernetesingress.namespaces={self.namespace}",
            f"--providers.kubernetesingress.ingressendpoint.ip={self.published_ip}",
        ]

    def _is_ready(self) -> bool:
        return http("GET", f"http://{self.address}/ping").ok


class KopfOperator(Installation):
    """Runs the handlers in tests/kopf_operator/caches.py. `start(KopfOperator.STAMPING)` adds a faulty one."""

    program = "kopf"
    GROUP = "kopf.example"
    STAMPING = REPOSITORY / "tests/kopf_operator/stamping.py"

    def __init__(self, cluster: Cluster, namespace: str, kubelet: Kubelet, name: str = "cache-operator") -> None:
        rules: list[Object] = [
            {"apiGroups": [self.GROUP], "resources": ["caches", "caches/status"], "verbs": ["*"]},
            {"apiGroups": [""], "resources": ["events"], "verbs": ["create"]},
            {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["list", "watch"]},
            {
                "apiGroups": ["apiextensions.k8s.io"],
                "resources": ["customresourcedefinitions"],
                "verbs": ["list", "watch"],
            },
        ]
        super().__init__(cluster, namespace, kubelet, name, rules)
        cluster.install_crd(self.GROUP, "Cache")

    def _arguments(self) -> list[Argument]:
        handlers = REPOSITORY / "tests/kopf_operator/caches.py"
        liveness = f"--liveness=http://{self.address}/healthz"
        return ["run", "--standalone", f"--namespace={self.namespace}", liveness, handlers]

    def _is_ready(self) -> bool:
        return http("GET", f"http://{self.address}/healthz").ok
