"""From the chart to a notification, on the oldest and newest versions, set up as OpenShift sets it up."""

import base64
import gzip

import pytest
import yaml
from support import eventually, objects, run, versions
from support.chart import CHART, admitted_pod, helm, run_pod
from support.kubelet import Kubelet
from support.real_controllers import PrometheusOperator

pytestmark = pytest.mark.full


def operators_output(api, namespace):
    """The scrape jobs and the rules that the operator made for the Prometheus called `user`."""
    secret = api.get(objects.make("v1", "Secret", namespace, "prometheus-user"))
    config = yaml.safe_load(gzip.decompress(base64.b64decode(secret["data"]["prometheus.yaml.gz"])))
    rule_files = api.get(objects.config_map(namespace, "prometheus-user-rulefiles-0"))["data"]
    assert config["scrape_configs"]
    [rules] = rule_files.values()
    return config["scrape_configs"], rules


def test_helm_3_kubernetes_1_29_and_prometheus_3_name_the_objects_namespace_where_the_operator_enforces_its_own(
    monkeypatch, start_control_plane, start_prometheus, start_alertmanager, cleanup, repeat, tmp_path
):
    versions.prefer(monkeypatch, versions.OLDEST)
    versions.prefer(monkeypatch, versions.PROMETHEUS_3)
    plane = start_control_plane(controllers=True)
    api, monitoring, shop = plane.api, plane.create_namespace("monitoring"), plane.create_namespace("shop")
    assert api.call("GET", "/version")["minor"] == "29"
    assert run("helm", "version", "--short").stdout.startswith("v3.")
    operator = cleanup.enter_context(
        PrometheusOperator(plane, monitoring, cleanup.enter_context(Kubelet(plane, monitoring)))
    )
    operator.start()

    target = ["--kubeconfig", plane.kubeconfig, "--namespace", monitoring]
    installed = helm("install", "kube-hotloop", CHART, *target, values={"openShift": {"userWorkloadMonitoring": True}})
    assert "unknown field" not in installed.stderr
    leaf = {"matchLabels": {"openshift.io/prometheus-rule-evaluation-scope": "leaf-prometheus"}}
    enforcing = {"enforcedNamespaceLabel": "namespace", "overrideHonorLabels": True}
    operator.create("Prometheus", "user", serviceMonitorSelector={}, ruleSelector=leaf, **enforcing)
    [job], rules = eventually(lambda: operators_output(api, monitoring), "the operator to take the monitor and rules")
    assert not job.get("honor_labels")

    exporter = cleanup.enter_context(run_pod(plane, admitted_pod(plane, monitoring), tmp_path))
    exporter.wait_ready()
    (tmp_path / "rules.yaml").write_text(rules)
    alertmanager = start_alertmanager()
    # The Pod has no address, so the target is given in place of its discovery.
    scrape = {key: job[key] for key in ("job_name", "metric_relabel_configs")}
    scrape["static_configs"] = [{"targets": [exporter.address], "labels": {"namespace": monitoring}}]
    prometheus = start_prometheus(
        rule_files=[tmp_path / "rules.yaml"], alertmanager=alertmanager, interval="5s", more_scrape_configs=[scrape]
    )
    assert prometheus.get("/api/v1/status/buildinfo")["data"]["version"].startswith("3.")

    settings = api.create(objects.config_map(shop, "settings", checked="never"))
    priority = api.create(objects.make("scheduling.k8s.io/v1", "PriorityClass", None, "batch", value=1))
    clock, stamper = api.acting_as("clock"), api.acting_as("stamper")
    repeat(0.2, lambda: clock.patch(settings, {"data": {"checked": objects.now(precise=True)}}))
    repeat(0.3, lambda: stamper.patch(priority, {"metadata": {"annotations": {"at": objects.now(precise=True)}}}))

    def alert_of(controller):
        found = eventually(lambda: alertmanager.alerts(controller=controller, severity="warning"), controller, 300, 2)
        return found[0]["labels"], found[0]["annotations"]

    labels, text = alert_of("clock")
    assert (labels["namespace"], labels["exported_namespace"]) == (monitoring, shop)
    assert text["summary"] == f"clock is in a hot loop on configmaps {shop}/settings"
    assert "Field: .data.checked" in text["description"]
    assert text["description"].endswith(f"`kube-hotloop explain configmaps/settings -n {shop}`")
    labels, text = alert_of("stamper")
    assert "exported_namespace" not in labels
    assert text["description"].endswith("`kube-hotloop explain priorityclasses.scheduling.k8s.io/batch`")

    # The description looks back in steps of ten seconds, which is two scrapes here.
    eventually(lambda: prometheus.query('count_over_time(hotloop_finding_party{controller="clock"}[5m]) >= 3'))
    exporter.stop()
    eventually(lambda: "Not seen since" in alert_of("clock")[1]["description"], "the alert to outlast the exporter")
    assert "Field: .data.checked" in alert_of("clock")[1]["description"]
    groups = prometheus.get("/api/v1/rules")["data"]["groups"]
    assert [rule["name"] for group in groups for rule in group["rules"] if rule["health"] != "ok"] == []
