"""Plays the faults once, for the tests of both the alerts and the dashboards.

Two namespaces of the shared control plane stand for two clusters: "sick", which two replicas watch, and "calm".
Prometheus also scrapes the API server, and a controller-runtime operator that keeps failing.
"""

import re
import time
from contextlib import ExitStack
from dataclasses import dataclass

import pytest
import yaml
from support import REPOSITORY, Alertmanager, Exporter, Prometheus, Repeat, eventually, objects
from support.exporter import Metrics
from support.faults import KINDS, QUICK_CONFIG, Faults
from support.operator import Operator

# A trend has a point only at whole steps.
STEP_SECONDS = 30
# What takes a few scrapes to show, and may be later than the findings.
AWAITED = (
    "min(up) == 1",
    'ALERTS{alertname="ControllerRuntimeErrorRatioHigh"}',
    'resource:apiserver_409s:rate5m{resource="configmaps"} > 0',
    'resource:apiserver_409s:rate5m{resource="widgets.operator.example"} > 0',
)


@dataclass
class Incident:
    """What was there at `now`, when every fault had been reported. Only Prometheus still runs."""

    faults: Faults
    prometheus: Prometheus
    now: float
    findings: list
    metrics: Metrics
    alerts: list
    pages: dict

    def query(self, expression):
        return self.prometheus.get("/api/v1/query", query=expression, time=self.now)["data"]["result"]


def start_calm(cluster, directory, stack):
    """One heartbeat, and an exporter that may watch only Leases and Events."""
    namespace = cluster.create_namespace("calm")
    stack.callback(cluster.delete_namespace, namespace)
    groups = ["", "events.k8s.io", "coordination.k8s.io"]
    rule = {"apiGroups": groups, "resources": ["leases", "events"], "verbs": ["list", "watch"]}
    kubeconfig = cluster.write_kubeconfig(cluster.create_account(namespace, "exporter", [rule]))
    lease = cluster.api.create(objects.lease(namespace, "lock", "leader"))
    leader = cluster.api.acting_as("calm-operator")
    stack.enter_context(Repeat(2, lambda: leader.patch(lease, {"spec": {"renewTime": objects.now(precise=True)}})))
    return stack.enter_context(Exporter(directory, ["serve", "--kubeconfig", kubeconfig, "-n", namespace]))


def start_operator(cluster, stack):
    namespace = cluster.create_namespace("scraped")
    stack.callback(cluster.delete_namespace, namespace)
    operator = stack.enter_context(Operator(cluster, namespace, "stale-retry", name="scraped-operator"))
    operator.start()
    return operator.replicas[0]


def scrape_configs(cluster, sick, calm, operator):
    def at(label, *addresses):
        return {"targets": addresses, "labels": {"cluster": label}}

    exporters = [at("sick", *(exporter.address for exporter in sick)), at("calm", calm.address)]
    only_requests = {
        "source_labels": ["__name__"],
        "regex": "apiserver_(request_total|storage_size_bytes)",
        "action": "keep",
    }
    api_server = {
        "scheme": "https",
        "tls_config": {"ca_file": str(cluster.ca)},
        "authorization": {"credentials": cluster.admin_token},
        "scrape_interval": "20s",
        "scrape_timeout": "20s",
        "metric_relabel_configs": [only_requests],
        "static_configs": [at("sick", cluster.url.removeprefix("https://"))],
    }
    return [
        {"job_name": "exporters", "honor_labels": True, "static_configs": exporters},
        {"job_name": "operator", "static_configs": [at("sick", operator.address)]},
        {"job_name": "apiserver", **api_server},
    ]


def capture(faults, sick, prometheus, alertmanager):
    """Fails until both replicas have reported every fault, and each has been notified."""
    now = time.time() // STEP_SECONDS * STEP_SECONDS

    def count(expression):
        return len(prometheus.get("/api/v1/query", query=expression, time=now)["data"]["result"])

    findings = sick[0].warnings()
    reported = count("group by (kind, instance) (hotloop_finding_severity > 0)")
    assert reported == len(KINDS) * len(sick), [finding["kind"] for finding in findings]
    for expression in AWAITED:
        assert count(expression), expression
    alerts = [alert for notification in list(alertmanager.notifications) for alert in notification["alerts"]]
    assert {alert["labels"].get("id") for alert in alerts} >= {finding["id"] for finding in findings}
    paths = set(re.findall(r"/(?:runbooks|findings)/\w+(?:\.md)?", str(alerts)))
    pages = {path: sick[0].get(path) for path in paths}
    return Incident(faults, prometheus, now, findings, sick[0].metrics(), alerts, pages)


@pytest.fixture(scope="package")
def incident(cluster, tmp_path_factory):
    directory = tmp_path_factory.mktemp("incident")
    routing = yaml.safe_load((REPOSITORY / "alerts/alertmanager.yaml").read_text())
    routing["route"] |= {"group_wait": "1s", "group_interval": "1s"}
    with ExitStack() as stack:
        with ExitStack() as playing:
            operator = start_operator(cluster, playing)
            faults = playing.enter_context(Faults(cluster, "sick"))
            serve = ["serve", "--kubeconfig", cluster.kubeconfig, "-n", faults.namespace]
            serve += ["--audit.file", cluster.audit_log]
            sick = [playing.enter_context(Exporter(directory, serve, QUICK_CONFIG)) for _ in range(2)]
            calm = start_calm(cluster, directory, playing)
            for exporter in (*sick, calm):
                exporter.wait_ready()
            alertmanager = playing.enter_context(Alertmanager(directory, routing))
            prometheus = Prometheus(
                directory,
                rule_files=[REPOSITORY / "alerts/rules.yaml"],
                alertmanager=alertmanager,
                interval="5s",
                more_scrape_configs=scrape_configs(cluster, sick, calm, operator),
            )
            stack.enter_context(prometheus)
            faults.start()
            captured = eventually(lambda: capture(faults, sick, prometheus, alertmanager), "every alert", 300, 2)
        yield captured
