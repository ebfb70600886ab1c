"""What the chart renders, and what it refuses. tests/live/test_install.py installs it."""

import json
import re
import tomllib

import pytest
import yaml
from support import REPOSITORY, run, run_cli
from support.chart import CHART, helm, only, render

STACK = {"kubePrometheusStack": {"release": "monitoring"}}
PEERS = [{"podSelector": {"matchLabels": {"app": "prometheus"}}}]


def kinds(manifests):
    return sorted(manifest["kind"] for manifest in manifests)


def pod_template(values):
    return only(render(values), "Deployment")["spec"]["template"]


def wildcard_groups(manifests):
    rules = only(manifests, "ClusterRole")["rules"]
    return {group for rule in rules if rule["resources"] == ["*"] for group in rule["apiGroups"]}


def yaml_examples(page):
    return re.findall(r"^```yaml\n(.*?)^```", (REPOSITORY / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)


def test_helm_lint_is_content():
    helm("lint", "--strict", CHART, values=STACK | {"audit": {"enabled": True}})


def test_the_chart_names_the_version_of_the_crate():
    crate = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == crate["package"]["version"]


def test_the_default_needs_no_prometheus_operator():
    assert kinds(render()) == [
        "ClusterRole",
        "ClusterRoleBinding",
        "ConfigMap",
        "Deployment",
        "Service",
        "ServiceAccount",
    ]


def test_the_container_is_confined():
    pod = pod_template({})["spec"]
    [container] = pod["containers"]
    assert pod["securityContext"]["runAsNonRoot"]
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}
    assert [set(container["resources"][side]) for side in ("requests", "limits")] == [{"cpu", "memory"}] * 2


def test_one_value_connects_kube_prometheus_stack():
    manifests = render(STACK | {"audit": {"enabled": True}})
    monitor, rules = only(manifests, "ServiceMonitor"), only(manifests, "PrometheusRule")

    assert monitor["metadata"]["labels"]["release"] == rules["metadata"]["labels"]["release"] == "monitoring"
    assert rules["spec"] == yaml.safe_load((REPOSITORY / "alerts/rules.yaml").read_text())

    selector = monitor["spec"]["selector"]["matchLabels"]
    [service] = [m for m in manifests if m["kind"] == "Service" and selector.items() <= m["metadata"]["labels"].items()]
    [endpoint] = monitor["spec"]["endpoints"]
    assert endpoint["honorLabels"]
    assert [port["name"] for port in service["spec"]["ports"]] == [endpoint["port"]]

    boards = [m["data"] for m in manifests if m["metadata"]["labels"].get("grafana_dashboard") == "1"]
    assert {name: json.loads(text) for data in boards for name, text in data.items()} == {
        f"kube-hotloop-{name}.json": json.loads((REPOSITORY / f"dashboards/{name}.json").read_text())
        for name in ("overview", "controller", "exporter")
    }


def test_one_value_connects_openshift_and_keeps_the_objects_namespace_on_finding_alerts():
    manifests = render({"openShift": {"userWorkloadMonitoring": True}})
    assert kinds(manifests) == sorted([*kinds(render()), "PrometheusRule", "ServiceMonitor"])
    groups = only(manifests, "PrometheusRule")["spec"]["groups"]
    for group in groups:
        expected = "{{ $labels.namespace }}" if group["name"] == "kube-hotloop.findings" else None
        assert {rule["labels"].get("exported_namespace") for rule in group["rules"] if "alert" in rule} == {expected}


def test_one_value_connects_google_managed_prometheus():
    manifests = render({"googleManagedPrometheus": {"enabled": True, "endpoint": {"timeout": "20s"}}})
    assert kinds(manifests) == sorted([*kinds(render()), "ClusterRules", "PodMonitoring"])

    monitoring, pod = only(manifests, "PodMonitoring")["spec"], only(manifests, "Deployment")["spec"]["template"]
    assert monitoring["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
    assert monitoring["endpoints"] == [{"port": "metrics", "interval": "30s", "timeout": "20s"}]
    shipped = yaml.safe_load((REPOSITORY / "alerts/rules.yaml").read_text())
    for group in shipped["groups"]:
        for rule in group["rules"]:
            rule.pop("keep_firing_for", None)
    assert only(manifests, "ClusterRules")["spec"] == shipped


def test_an_upgrade_that_reuses_values_from_before_those_platforms_renders_the_same():
    assert render(STACK | {"openShift": None, "googleManagedPrometheus": None}) == render(STACK)


def test_each_part_can_be_switched_by_itself():
    assert "PrometheusRule" not in kinds(render(STACK | {"prometheusRule": {"enabled": False}}))
    assert kinds(render({"serviceMonitor": {"enabled": True}})) == sorted([*kinds(render()), "ServiceMonitor"])


def test_the_runbook_base_reaches_alerts_and_dashboards():
    manifests = render(STACK | {"runbookBaseUrl": "https://wiki.example/rb/"})
    assert "localhost:19409/runbooks" not in json.dumps(manifests)
    first = next(rule for rule in only(manifests, "PrometheusRule")["spec"]["groups"][0]["rules"] if "alert" in rule)
    assert first["annotations"]["runbook_url"] == "https://wiki.example/rb/ControllerHotLoop.md"


def test_alerts_can_be_labelled_and_left_out(tmp_path):
    settings = {"enabled": True, "alertLabels": {"team": "platform"}, "disabledAlerts": ["ControllerNoopWrites"]}
    spec = only(render({"prometheusRule": settings}), "PrometheusRule")["spec"]

    alerts = [rule for group in spec["groups"] for rule in group["rules"] if "alert" in rule]
    assert {alert["labels"]["team"] for alert in alerts} == {"platform"}
    assert "ControllerNoopWrites" not in {alert["alert"] for alert in alerts}
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(spec))
    run("promtool", "check", "rules", tmp_path / "rules.yaml")


def test_discovery_adds_served_groups_but_not_core_or_those_with_credentials():
    served = ["v1/Secret", "shop.example/v1", "shop.example/v1/Cart", "oauth.openshift.io/v1", "vault.example/v1"]
    rbac = {"apiGroups": [], "discoverGroups": True, "denyGroups": ["vault.example"]}
    groups = wildcard_groups(render({"rbac": rbac}, *(f"--api-versions={version}" for version in served)))
    assert {group for group in groups if not group.endswith(".k8s.io")} == {"shop.example"}


def test_no_default_group_is_one_that_holds_credentials():
    assert (
        not wildcard_groups(render())
        & yaml.safe_load((CHART / "files/access.yaml").read_text())["holdCredentials"].keys()
    )


def test_extra_groups_and_resources_add_to_the_defaults():
    manifests = render(
        {"rbac": {"extraApiGroups": ["shop.example"], "extraResources": ["clusters.management.cattle.io"]}}
    )
    assert wildcard_groups(manifests) == wildcard_groups(render()) | {"shop.example"}
    rule = {"apiGroups": ["management.cattle.io"], "resources": ["clusters"], "verbs": ["list", "watch"]}
    assert rule in only(manifests, "ClusterRole")["rules"]


def test_a_new_config_restarts_the_pod():
    assert pod_template({"config": {"aliases": {"a": "b"}}}) != pod_template({})


def test_a_digest_wins_over_the_tag():
    image = {"repository": "registry.example/kube-hotloop", "tag": "x", "digest": "sha256:" + "a" * 64}
    [container] = pod_template({"image": image})["spec"]["containers"]
    assert container["image"] == f"registry.example/kube-hotloop@{image['digest']}"


def test_labels_cannot_break_the_selector():
    labels = pod_template({"podLabels": {"app.kubernetes.io/name": "other", "tier": 1}})["metadata"]["labels"]
    assert (labels["app.kubernetes.io/name"], labels["tier"]) == ("kube-hotloop", "1")


def test_the_network_policy_opens_each_port_to_its_own_peers():
    api_servers = [{"ipBlock": {"cidr": "192.0.2.0/28"}}]
    policy = {"enabled": True, "metricsFrom": PEERS, "auditFrom": api_servers}
    spec = only(render({"networkPolicy": policy, "audit": {"enabled": True}}), "NetworkPolicy")["spec"]
    assert {rule["ports"][0]["port"]: rule["from"] for rule in spec["ingress"]} == {19409: PEERS, 19410: api_servers}
    assert spec["policyTypes"] == ["Ingress"]


@pytest.mark.parametrize("example", yaml_examples("config.md"), ids=lambda text: text.split(":")[0])
def test_the_documented_config_passes_the_schema_unchanged(example):
    config = yaml.safe_load(example)
    assert yaml.safe_load(only(render({"config": config}), "ConfigMap")["data"]["config.yaml"]) == config


def test_the_schema_knows_every_kind_of_finding():
    kinds = yaml.safe_load((REPOSITORY / "alerts/source/findings.yaml").read_text())
    render({"config": {"ignore": [{"kind": kind, "reason": "accepted"} for kind in kinds]}})


def test_the_schema_knows_every_threshold():
    struct = re.search(
        r"pub struct Thresholds \{(.*?)\n\}", (REPOSITORY / "src/model/settings.rs").read_text(), re.DOTALL
    )
    keys = {re.sub("_(.)", lambda it: it[1].upper(), field) for field in re.findall(r"pub (\w+):", struct[1])}
    config = json.loads((CHART / "values.schema.json").read_text())["properties"]["config"]
    assert config["properties"]["thresholds"]["properties"].keys() == keys


def test_every_value_that_advice_names_exists():
    values = yaml.safe_load((CHART / "values.yaml").read_text())
    advisers = ["src/**/*.rs", "docs/runbooks/*.md", "docs/install.md", "dashboards/*.json", "alerts/rules.yaml"]
    text = " ".join(path.read_text() for pattern in advisers for path in REPOSITORY.glob(pattern))
    sections = "audit|logs|rbac|networkPolicy|serviceMonitor|prometheusRule|kubePrometheusStack"
    named = set(re.findall(rf"(?:`|chart value )({sections})\.(?!log\b)(\w+)[`)=]", text))
    assert named >= {("audit", "enabled"), ("logs", "namespaces"), ("rbac", "extraApiGroups")}
    assert [(section, key) for section, key in named if key not in values[section]] == []


@pytest.mark.parametrize(
    ("values", "granted_in"),
    [
        ({}, []),
        ({"logs": {"controllers": True}}, [None]),
        ({"logs": {"controllers": True, "selector": "app"}, "watchNamespace": "shop"}, ["shop"]),
        ({"logs": {"controllers": True, "namespaces": ["a", "b"]}}, ["a", "b"]),
    ],
)
def test_logs_may_be_read_only_where_they_are_followed(values, granted_in):
    roles = [it for it in render(values) if any("pods/log" in rule["resources"] for rule in it.get("rules", []))]
    assert [role["metadata"].get("namespace") for role in roles] == granted_in
    [container] = pod_template(values)["spec"]["containers"]
    assert ("--logs.controllers" in container["args"]) == bool(granted_in)


def test_every_flag_that_the_chart_can_pass_is_one_of_serve():
    flags = set(re.findall(r"--[a-z][\w.-]*\w(?==|\n)", (CHART / "templates/deployment.yaml").read_text()))
    for proof in ("token", "clientCertificate"):
        audit = {"enabled": True, "existingSecret": "own", "authentication": proof}
        [container] = pod_template({"audit": audit})["spec"]["containers"]
        flags |= {argument.partition("=")[0] for argument in container["args"][1:]}
    assert flags >= {"--audit.client-ca-file", "--logs.selector", "--web.disable-report"}
    assert flags <= set(re.findall(r"--[\w.-]+", run_cli("serve", "--help").stdout))


def test_the_documented_values_render():
    examples = [text for text in yaml_examples("install.md") if text.startswith("# values.yaml")]
    assert examples
    for example in examples:
        render(yaml.safe_load(example))


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ("audit.enabled=true,replicas=2", "each would count only a part"),
        ("audit.enabled=true,audit.authentication=clientCertificate", "needs audit.existingSecret"),
        ("audit.service.nodePort=30410", "needs audit.service.type"),
        ("audit.url=http://exporter.example", "audit.url"),
        ("logs.selector=app", "need logs.namespaces"),
        ("rbac.apiGroups={*}", "would grant access to Secrets"),
        ("rbac.extraApiGroups[0]=", "would grant access to Secrets"),
        ("rbac.extraResources={secrets}", "set watchSecrets instead"),
        ("rbac.extraResources={secrets.}", "rbac.extraResources"),
        ("rbac.extraResources={*}", "rbac.extraResources"),
        ("rbac.denyGroups={keda.sh}", "limits discovery only"),
        ("rbac.create=false,rbac.discoverGroups=true", "need rbac.create=true"),
        ("serviceAccount.create=false", "needs serviceAccount.name"),
        ("networkPolicy.enabled=true", "Prometheus is shut out"),
        ("networkPolicy.enabled=true,audit.enabled=true", "the API server is shut out"),
        ("serviceMonitor.enabled=true,web.existingSecret=web", "set serviceMonitor.endpoint.scheme"),
        ("serviceMonitor.endpoint.honorLabels=false", "the exporter's own namespace"),
        ("prometheusRule.enabled=true,web.disableReport=true", "set runbookBaseUrl"),
        ("prometheusRule.enabled=true,prometheusRule.disabledAlerts={HotLoop}", "there is no alert HotLoop"),
        ("prometheusRule.alertLabels.namespace=monitoring", "namespace"),
        ("replicaCount=2", "replicaCount"),
        ("config.threshold.fightRounds=3", "threshold"),
        ("config.ignore[0].kind=hot_loop", "reason"),
        ("config.ignore[0].reason=noise", "config.ignore.0"),
        ("config.resources.exclude={Deployment}", "config.resources.exclude"),
        ("log.level=null", "level"),
    ],
)
def test_values_that_cannot_work_are_refused_with_the_reason(settings, reason):
    result = helm("template", CHART, "--set", settings, check=False)
    assert result.returncode != 0
    assert re.search(reason, result.stderr), result.stderr


def test_a_cluster_without_the_prometheus_operator_is_named_as_the_reason():
    result = helm("template", CHART, "--api-versions=v1/Namespace", values=STACK, check=False)
    assert "this cluster has no ServiceMonitor kind" in result.stderr
