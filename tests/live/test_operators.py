"""Five buggy controller-runtime operators and their five fixes, all at once, under exporters with default settings.

The API server delivers its audit log to the exporter's webhook, and the operators' logs are read through it.
That takes flags which the shared control plane lacks, so these tests have one of their own.
"""

import contextlib
import itertools
import json
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from support import ControlPlane, Exporter, Operator, consistently, eventually, run_cli
from support.audit import SHIPPED, Webhook
from support.exporter import start_recording
from support.operator import WIDGETS

# For each bug: the kind, the pattern, the resource, the name and the field.
DIAGNOSES = {
    "stale-retry": ("conflict_loop", "stale_retry", WIDGETS, "shop", None),
    "shared-status": ("field_fight", "one_name", WIDGETS, "shop", ".status.conditions[type=Available].message"),
    "evicted-leader": ("stuck_lock", "dead_holder", "configmaps", "widget-lock", None),
    "mirrored-status": ("hot_loop", "backoff", WIDGETS, "shop", '.metadata.annotations["operator.example/status"]'),
    "degraded-by-conflict": ("degraded_by_conflict", None, WIDGETS, "shop", ".status.conditions[type=Degraded]"),
}
BUGS = list(DIAGNOSES)

# Of the stale retry a watch sees only the first Update, which alone is no conflict.
VISIBLE_TO_A_WATCH = [bug for bug in BUGS if bug != "stale-retry"]

# Enough to show that a fix is silent although it loses races too.
RACES_TO_LOSE = 6

OPTIONS = {
    # The scaffold's default names nobody, so the exporter must find the ServiceAccount behind it.
    "stale-retry": {"field_manager": "manager"},
    "mirrored-status": {"log_format": "console"},
}


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """Plays until every bug has warned. The reports and `saved` are from then, before any operator is made idle."""
    directory = tmp_path_factory.mktemp("operators")
    webhook, policy = Webhook(directory / "webhook"), SHIPPED / "policy.yaml"
    apiserver_flags = [f"--audit-webhook-config-file={webhook.kubeconfig}", "--audit-webhook-batch-max-wait=5s"]
    flags = [*webhook.flags]
    with contextlib.ExitStack() as stack:
        plane = stack.enter_context(ControlPlane(directory, apiserver_flags, controllers=True, audit_policy=policy))
        operators = {}
        for bug in BUGS:
            for fixed in (False, True):
                name = f"{bug}-{'fixed' if fixed else 'buggy'}"
                operator = Operator(plane, plane.create_namespace(name), bug, fixed, name, **OPTIONS.get(bug, {}))
                operators[bug, fixed] = stack.enter_context(operator)
                flags.append(f"--logs.namespace={operator.namespace}")
        saved, where = directory / "saved", ["--kubeconfig", plane.kubeconfig]
        saved.mkdir()
        recorder = stack.enter_context(start_recording(saved / "watch.jsonl", plane.kubeconfig))
        exporter, watch_only = (stack.enter_context(Exporter(directory, ["serve", *where, *f])) for f in (flags, []))
        exporter.wait_ready()
        watch_only.wait_ready()
        with ThreadPoolExecutor(len(operators)) as pool:
            list(pool.map(Operator.start, operators.values()))

        racers = [operators["degraded-by-conflict", fixed] for fixed in (False, True)]
        eventually(lambda: all(racer.responses(409) >= RACES_TO_LOSE for racer in racers), "lost races", 300, 2)

        def have_warned(witness, bugs):
            return all(witness.warnings(operators[bug, False].namespace) for bug in bugs)

        # A bug that never warns fails its own test below, and not all the others.
        with contextlib.suppress(AssertionError):
            eventually(lambda: have_warned(watch_only, VISIBLE_TO_A_WATCH) and have_warned(exporter, BUGS), "", 420, 3)
        reports = {"all": exporter.report(), "watch": watch_only.report()}
        recorder.stop()
        watch_only.stop()
        shutil.copy(plane.audit_log, saved)
        for operator in operators.values():
            shutil.copy(operator.replicas[-1].log_path, saved / f"{operator.name}.log")
        yield SimpleNamespace(plane=plane, exporter=exporter, operators=operators, reports=reports, saved=saved)


@pytest.fixture(scope="module")
def reports(scene):
    """By source: `all` and `watch` were live, and `files` is `analyze` on a recording, the audit log and the logs."""
    return scene.reports | {"files": json.loads(run_cli("analyze", scene.saved, "-o", "json").stdout)}


def findings_of(report, operator):
    return [
        finding
        for finding in report["findings"]
        if finding["object"]["namespace"] == operator.namespace
        or operator.name in [culprit["controller"] for culprit in finding["culprits"]]
    ]


@pytest.mark.parametrize(
    ("source", "bug"), [*itertools.product(["all", "files"], BUGS), *itertools.product(["watch"], VISIBLE_TO_A_WATCH)]
)
def test_a_bug_gives_its_finding_and_no_other(scene, reports, source, bug):
    operator = scene.operators[bug, False]
    kind, pattern, resource, name, field = DIAGNOSES[bug]

    warnings = [finding for finding in findings_of(reports[source], operator) if finding["severity"] != "info"]

    assert [(f["kind"], f["pattern"], f["active"]) for f in warnings] == [(kind, pattern, True)], warnings
    [finding] = warnings
    assert finding["object"] == {"resource": resource, "namespace": operator.namespace, "name": name}
    assert {culprit["controller"] for culprit in finding["culprits"]} == {operator.name}
    assert field is None or finding["fields"][0].startswith(field)


@pytest.mark.parametrize("bug", BUGS)
def test_a_fix_gives_no_finding(scene, reports, bug):
    for source, report in reports.items():
        assert findings_of(report, scene.operators[bug, True]) == [], source


def test_nothing_else_on_the_cluster_gives_a_finding(scene, reports):
    namespaces = {operator.namespace for operator in scene.operators.values()}
    for source, report in reports.items():
        assert [f for f in report["findings"] if f["object"]["namespace"] not in namespaces] == [], source


def test_every_source_delivers(scene):
    metrics = scene.exporter.metrics()
    up = {sample.labels["source"]: sample.value for sample in metrics.samples("hotloop_source_up")}
    assert up == {"watch": 1, "events": 1, "audit": 1, "logs": 1}
    assert not metrics.total("hotloop_input_skipped_total")
    metrics.check_with_promtool()


def test_the_command_in_the_advice_frees_the_lock(scene):
    operator = scene.operators["evicted-leader", False]
    evicted, successor = (replica.pod["metadata"]["name"] for replica in operator.replicas)
    [finding] = findings_of(scene.reports["all"], operator)
    [command] = [shlex.split(text) for text in finding["advice"].split("`") if text.startswith("kubectl ")]
    assert f"delete pod {evicted}" in shlex.join(command)

    scene.plane.kubectl(*command[1:])

    eventually(operator.replicas[-1].metrics, f"{successor} to lead")


@pytest.mark.parametrize("fixed", [False, True], ids=["buggy", "fixed"])
@pytest.mark.parametrize("bug", BUGS)
def test_counts_equal_the_operators_own(scene, bug, fixed):
    operator = scene.operators[bug, fixed]
    operator.make_idle()

    def equal_counts():
        own_errors, own_409s, ours = operator.reconcile_errors(), operator.responses(409), scene.exporter.metrics()

        def total(metric, **labels):
            return ours.total(metric, controller=operator.name, **labels) or 0

        errors = {name: total("hotloop_reconcile_errors_total", reconciler=name, source="logs") for name in own_errors}
        conflicts = total("hotloop_conflicts_total", source="audit")
        assert errors == own_errors
        assert conflicts + total("hotloop_write_requests_total", result="exists") == own_409s
        assert fixed or own_409s > 0
        # No other source counts them a second time.
        assert total("hotloop_conflicts_total") == conflicts
        assert total("hotloop_reconcile_errors_total") == sum(own_errors.values())
        [row] = [row for row in scene.exporter.report()["controllers"] if row["controller"] == operator.name]
        assert (row["conflicts"], row["conflicts_source"]) == (conflicts, "audit")
        assert (row["reconcile_errors"], row["reconcile_errors_source"]) == (sum(own_errors.values()), "logs")
        return f"{sum(own_errors.values()):g} reconcile errors; {own_409s:g} 409s, of which {conflicts:g} conflicts"

    # Audit batches are up to five seconds apart, so the counts may meet by chance while the operator winds down.
    eventually(lambda: consistently(equal_counts, 6, interval=2) is None, "the counts to meet, and stay")
    print(equal_counts())


@pytest.mark.parametrize("bug", ["stale-retry", "shared-status", "evicted-leader"])
def test_a_finding_resolves_once_its_cause_is_gone(scene, bug):
    """The other two outlive their gaps for longer than a test should wait."""
    operator = scene.operators[bug, False]
    [finding] = findings_of(scene.reports["all"], operator)

    operator.make_idle()

    eventually(lambda: scene.exporter.findings(id=finding["id"], active=False), "the finding to resolve", 240)
