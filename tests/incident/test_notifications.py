"""From a faulty controller to a notification: real API server, exporter, Prometheus and Alertmanager."""

import re

import pytest
from support import promql
from support.faults import KINDS

pytestmark = pytest.mark.xdist_group("incident")

# What each description must say beyond its culprit, and can know only by querying the exporter's other series.
DETAILS = {
    "hot_loop": ["Field: .status.checkedAt", "Cause: only timestamps change."],
    "field_fight": ["sick-rival", "Objects: 3 configmaps", "Field: .data.mode", "Cause: different controllers"],
    "recreate_loop": ["Cause: it is deleted and created again under one name."],
    "condition_flap": ["Field: .status.conditions[type=Ready]"],
    "degraded_by_conflict": ["Field: .status.conditions[type=Degraded]"],
    "conflict_loop": ["Cause: the retry sends the same outdated copy"],
    "stuck_lock": ["Cause: the pod that holds the lock was evicted"],
    "write_storm": ["Cause: Events say the same thing"],
    "read_storm": ["Cause: it gets the same object again and again"],
    "split_brain": ["Find the holder with `kubectl get leases.coordination.k8s.io/split-brain"],
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_fault_is_notified_with_its_description_filled_in(incident, kind):
    faults = incident.faults
    [finding] = [finding for finding in incident.findings if finding["kind"] == kind]
    alert = next(alert for alert in incident.alerts if alert["labels"].get("id") == finding["id"])

    labels, text = alert["labels"], alert["annotations"]
    print(labels, text["summary"], text["description"], text["runbook_url"], sep="\n")
    assert labels["alertname"] == "Controller" + kind.title().replace("_", "")
    assert (labels["cluster"], labels["namespace"]) == ("sick", faults.namespace)
    assert faults.controller(kind) in re.search("^At fault: (.*)", text["description"], re.MULTILINE)[1].split(", ")
    assert text["summary"].startswith(labels["controller"])
    command = f"`kube-hotloop explain {labels['resource']}/{kind.replace('_', '-')}"
    if kind == "write_storm":
        # Each Event has a name of its own, so there is no one object to explain.
        command = "`kube-hotloop top"
    for expected in [*DETAILS.get(kind, []), "What to do: ", command, f" -n {faults.namespace}`"]:
        assert expected in text["description"]
    assert not re.search("<no value>|<error|{{", str(text))

    runbook = incident.pages[text["runbook_url"].removeprefix("http://localhost:19409")]
    evidence = incident.pages[re.search(r"the exporter's page (/findings/\w+)", text["description"])[1]]
    assert (runbook.status_code, evidence.status_code) == (200, 200)
    assert labels["alertname"] in runbook.text
    assert faults.controller(kind) in evidence.text


def test_two_replicas_and_a_calm_cluster_give_one_alert_for_each_fault_and_no_other(incident):
    """A finding that is critical has a warning too, which differs in nothing else."""
    alerts = {frozenset((alert["labels"] | {"severity": ""}).items()) for alert in incident.alerts}
    assert len(alerts) == len(KINDS), sorted(map(sorted, alerts))
    assert {alert["status"] for alert in incident.alerts} == {"firing"}


def test_every_rule_evaluates(incident):
    groups = incident.prometheus.get("/api/v1/rules")["data"]["groups"]
    assert {rule["name"]: rule["health"] for group in groups for rule in group["rules"] if rule["health"] != "ok"} == {}


@pytest.mark.parametrize(
    "series",
    [
        'controller:hotloop_bumps:rate5m{cluster="sick", controller="sick-hot-loop"}',
        'controller:hotloop_bumps:rate5m{cluster="calm", controller="calm-operator"}',
        'controller:hotloop_conflicts:rate5m{cluster="sick", controller="sick-conflict-loop"}',
        'controller:hotloop_reconcile_errors:rate5m{cluster="sick", controller="sick-error-loop"}',
        'job_reconciler:controller_runtime_reconcile_errors:rate5m{job="operator", reconciler="installer"}',
        'job:rest_client_409s:rate5m{job="operator"}',
        'resource:apiserver_409s:rate5m{resource="configmaps"}',
        'resource:apiserver_409s:rate5m{resource="widgets.operator.example"}',
    ],
)
def test_a_rate_is_recorded(incident, series):
    assert len(incident.query(f"{series} > 0")) == 1


def test_an_operators_own_metrics_start_the_wait_for_the_error_ratio_alert(incident):
    assert incident.query('ALERTS{alertname="ControllerRuntimeErrorRatioHigh", reconciler="installer"}')


def test_the_exporter_emits_the_labels_that_the_rules_are_checked_against(incident):
    for name, labels in promql.exporter_metrics().items():
        assert all(sample.labels.keys() == labels for sample in incident.metrics.samples(name)), name
    assert incident.metrics.samples("hotloop_finding_party")


@pytest.mark.parametrize("metric", promql.THIRD_PARTY)
def test_other_programs_emit_the_labels_that_the_rules_are_checked_against(incident, metric):
    assert {label for series in incident.query(metric) for label in series["metric"]} >= promql.THIRD_PARTY[metric]
