"""Real kopf, Traefik and prometheus-operator, first healthy and then misconfigured.

They have a control plane of their own, since prometheus-operator's CRDs would slow every other test.
"""

import contextlib
import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from support import ControlPlane, Exporter, Kubelet, eventually, objects, run_cli
from support.audit import SHIPPED
from support.exporter import start_recording
from support.real_controllers import KopfOperator, PrometheusOperator, Traefik

pytestmark = pytest.mark.full

# Longer than a loop must last to be reported, so that silence means something.
HEALTHY_SECONDS = 90
# The one setting that is not the default, which would have the test wait for minutes.
CONFIG = {"thresholds": {"failingSeconds": 60}}


class KopfStory:
    """Caches are created, resized and deleted, and the operator restarts. Then a new handler triggers itself."""

    kind, pattern, field = "hot_loop", "timestamps", "synced-at"
    subjects = (("caches.kopf.example", "sessions"),)
    culprit = "cache-operator"

    def __init__(self, plane, namespace, kubelet):
        self.person, self.namespace = plane.api.acting_as("kubectl-edit"), namespace
        self.operator = KopfOperator(plane, namespace, kubelet)
        self.installations = [self.operator]

    def resize(self, cache, size):
        self.person.patch(cache, {"spec": {"size": size}})
        eventually(lambda: f'"size": {size}' in json.dumps(self.person.get(cache).get("status")), "a resize")

    def live_healthily(self):
        self.operator.start()
        self.sessions, pages, scratch = (
            self.person.create(objects.make("kopf.example/v1", "Cache", self.namespace, name, spec={"size": 1}))
            for name in ("sessions", "pages", "scratch")
        )
        for size in (1, 2, 3):
            self.resize(self.sessions, size)
        self.person.delete(scratch)
        self.operator.start()
        self.resize(pages, 2)

    def misconfigure(self):
        self.operator.start(KopfOperator.STAMPING)
        self.person.patch(self.sessions, {"spec": {"size": 4}})


class TraefikStory:
    """Two installations each serve a class of Ingress. Then one is given the other's class."""

    kind, pattern, field = "field_fight", None, ".status.loadBalancer.ingress"
    subjects = (("ingresses.networking.k8s.io", "public"),)
    # One program, whose installations the summary must tell apart.
    culprit = "traefik"

    def __init__(self, plane, namespace, kubelet):
        self.person, self.namespace = plane.api.acting_as("kubectl-create"), namespace
        self.public = Traefik(plane, namespace, kubelet, "traefik-public", "192.0.2.1")
        self.internal = Traefik(plane, namespace, kubelet, "traefik-internal", "192.0.2.2")
        self.installations = [self.public, self.internal]

    def publish(self, traefik, ingress_class):
        traefik.serve_class(ingress_class)
        backend = {"service": {"name": "shop", "port": {"number": 80}}}
        rule = {"http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}
        ingress = objects.make("networking.k8s.io/v1", "Ingress", self.namespace, ingress_class, spec={"rules": [rule]})
        ingress["metadata"]["annotations"] = {"kubernetes.io/ingress.class": ingress_class}
        self.person.create(ingress)
        published = {"loadBalancer": {"ingress": [{"ip": traefik.published_ip}]}}
        eventually(lambda: self.person.get(ingress)["status"] == published, "the Ingress to get its address")

    def live_healthily(self):
        shop = self.person.create(objects.deployment(self.namespace, "shop"))
        self.person.create(objects.service(self.namespace, "shop"))
        self.publish(self.public, "public")
        self.publish(self.internal, "internal")
        self.person.patch(shop, {"spec": {"replicas": 3}})

    def misconfigure(self):
        self.internal.serve_class("public")


class PrometheusOperatorStory:
    """A Prometheus and an Alertmanager are created, scaled and rolled. Then the role loses a verb."""

    kind, pattern, field = "error_loop", "refused", None
    # What it may not create, or the object that it does so for.
    subjects = (("statefulsets.apps", ""), ("prometheuses.monitoring.coreos.com", "second"))
    culprit = "prometheus-operator"

    def __init__(self, plane, namespace, kubelet):
        self.person = plane.api.acting_as("kubectl-edit")
        self.operator = PrometheusOperator(plane, namespace, kubelet)
        self.installations = [self.operator]

    def live_healthily(self):
        self.operator.start()
        prometheus = self.operator.create("Prometheus", "main", serviceMonitorSelector={})
        alertmanager = self.operator.create("Alertmanager", "main", replicas=1)
        self.operator.wait_available(prometheus)
        self.operator.wait_available(alertmanager)
        self.operator.create("ServiceMonitor", "shop", selector={}, endpoints=[{"port": "metrics"}])
        self.person.patch(prometheus, {"spec": {"retention": "7d"}})
        self.person.patch(alertmanager, {"spec": {"replicas": 3}})
        self.operator.wait_available(prometheus)
        self.operator.wait_available(alertmanager)

    def misconfigure(self):
        self.operator.revoke("create", "statefulsets")
        self.operator.create("Prometheus", "second", serviceMonitorSelector={})


STORIES = {"kopf": KopfStory, "traefik": TraefikStory, "prometheus-operator": PrometheusOperatorStory}


def side_by_side(steps):
    with ThreadPoolExecutor() as pool:
        for running in [pool.submit(step) for step in steps]:
            running.result()


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """`healthy` is the live report from before the mistakes. `reports` are from after them, live and from files."""
    directory = tmp_path_factory.mktemp("real-controllers")
    saved = directory / "saved"
    saved.mkdir()
    config = directory / "config.yaml"
    config.write_text(json.dumps(CONFIG))
    with contextlib.ExitStack() as stack:
        plane = stack.enter_context(ControlPlane(directory, controllers=True, audit_policy=SHIPPED / "policy.yaml"))
        serve = ["serve", "--kubeconfig", plane.kubeconfig, "--audit.file", plane.audit_log, "--config", config]
        stories, namespaces = {}, {}
        for program, story in STORIES.items():
            namespace = namespaces[program] = plane.create_namespace(program)
            stories[program] = story(plane, namespace, stack.enter_context(Kubelet(plane, namespace)))
            for installation in stories[program].installations:
                stack.enter_context(installation)
            serve.append(f"--logs.namespace={namespace}")
        recorder = stack.enter_context(start_recording(saved / "watch.jsonl", plane.kubeconfig))
        exporter = stack.enter_context(Exporter(directory, serve))
        exporter.wait_ready()

        healthy_until = time.monotonic() + HEALTHY_SECONDS
        side_by_side(story.live_healthily for story in stories.values())
        time.sleep(max(0, healthy_until - time.monotonic()))
        healthy = exporter.report()

        side_by_side(story.misconfigure for story in stories.values())

        def have_warned():
            return all(exporter.warnings(namespaces[program], kind=story.kind) for program, story in stories.items())

        # A mistake that never warns fails its own test below, and not all the others.
        with contextlib.suppress(AssertionError):
            eventually(have_warned, "", 300, 3)
        live = exporter.report()
        recorder.stop()
        shutil.copy(plane.audit_log, saved)
        for story in stories.values():
            for installation in story.installations:
                shutil.copy(installation.process.log_path, saved / f"{installation.name}.log")
    reports = {"live": live, "files": json.loads(run_cli("analyze", saved, "--config", config, "-o", "json").stdout)}
    return SimpleNamespace(stories=stories, namespaces=namespaces, healthy=healthy, reports=reports)


def warnings_in(report):
    return [finding for finding in report["findings"] if finding["severity"] != "info"]


def test_healthy_controllers_are_seen_at_work_and_raise_no_alert(scene):
    assert warnings_in(scene.healthy) == []
    writers = {row["controller"].lower().replace("-", "") for row in scene.healthy["controllers"] if row["bumps"]}
    for names in (("kopf", "cacheoperator"), ("traefik",), ("prometheusoperator",)):
        assert any(writer.startswith(names) for writer in writers), writers


@pytest.mark.parametrize("source", ["live", "files"])
@pytest.mark.parametrize("program", STORIES)
def test_a_mistake_gives_its_finding_and_no_other(scene, program, source):
    story, namespace = scene.stories[program], scene.namespaces[program]

    warnings = [it for it in warnings_in(scene.reports[source]) if it["object"]["namespace"] == namespace]

    assert [(it["kind"], it["active"]) for it in warnings] == [(story.kind, True)], warnings
    [finding] = warnings
    assert story.pattern in (None, finding["pattern"])
    assert (finding["object"]["resource"], finding["object"]["name"]) in story.subjects
    assert story.field is None or story.field in finding["fields"][0]
    assert {culprit["controller"] for culprit in finding["culprits"]} == {story.culprit}
    for installation in story.installations:
        assert installation.name in finding["summary"]


def test_nothing_else_on_the_cluster_is_blamed(scene):
    for source, report in scene.reports.items():
        elsewhere = [it for it in warnings_in(report) if it["object"]["namespace"] not in scene.namespaces.values()]
        assert elsewhere == [], source
