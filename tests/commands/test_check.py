"""`check`: its four exit codes, and that it never calls a blind run clean."""

import json
import os
import signal
from pathlib import Path

import pytest
from support import eventually, objects, run_cli
from support.operator import WIDGETS


@pytest.fixture
def check(cluster, namespace, only):
    def run_check(*arguments, watch=("configmaps",), **thresholds):
        flags = ("--kubeconfig", cluster.kubeconfig, "-n", namespace, *only(*watch, **thresholds))
        return run_cli("check", *flags, *arguments, check=False)

    return run_check


@pytest.fixture
def start_check(start, namespace, only, tmp_path):
    """Starts a check whose command runs until `finish()`, which returns the exit code."""

    def start_waiting(*watch, **options):
        done = tmp_path / "done"
        waits = ("sh", "-c", f"until [ -e {done} ]; do sleep 0.2; done")
        running = start("check", "-n", namespace, *only(*watch, sustainedSeconds=15), "--", *waits, **options)
        running.finish = lambda: done.touch() or running.wait()
        return running

    return start_waiting


@pytest.mark.parametrize("fixed", [False, True])
def test_it_fails_on_a_buggy_operator_and_passes_on_its_fix(check, install_operator, fixed):
    operator = install_operator("shared-status", fixed=fixed)
    # Otherwise it also signals its whole group, and a second SIGTERM makes controller-runtime exit with 1.
    soak = ("timeout", "--foreground", "--preserve-status", "50", *operator.command())
    result = check("-o", "json", "--", *soak, watch=(WIDGETS, "configmaps", "pods", "events"), hotWritesPerSecond=0.7)

    assert result.returncode == (0 if fixed else 1), result.stderr[-2000:]
    report = json.loads(result.stdout)
    assert any(row["controller"] == "widget-operator" and row["bumps"] for row in report["controllers"])
    blamed = [(it["controller"], it["object"]["resource"]) for it in report["findings"] if it["severity"] != "info"]
    assert blamed == ([] if fixed else [("widget-operator", WIDGETS)])


@pytest.mark.parametrize("fixed", [False, True], ids=["buggy", "fixed"])
@pytest.mark.parametrize(
    ("bug", "widgets", "field"),
    [("many-objects", 50, ".status.conditions[type=Ready].message"), ("slow-pass", 1, ".status.lastUpdated")],
    ids=["many-objects", "slow-pass"],
)
def test_it_fails_on_a_loop_that_is_slow_on_each_object(check, install_operator, bug, widgets, field, fixed):
    operator = install_operator(bug, fixed=fixed, widgets=widgets)
    soak = ("timeout", "--foreground", "--preserve-status", "90", *operator.command())
    result = check("-o", "json", "--", *soak, watch=(WIDGETS, "pods", "events"), hotWritesPerSecond=0.7)

    assert result.returncode == (0 if fixed else 1), result.stdout + result.stderr[-2000:]
    report = json.loads(result.stdout)
    [writes] = [row["bumps"] for row in report["controllers"] if row["controller"] == "widget-operator"]
    found = [(it["kind"], it["controller"], it["object"]["resource"], it["fields"][:1]) for it in report["findings"]]
    if fixed:
        assert (found, writes) == ([], widgets)
    else:
        assert found == [("hot_loop", "widget-operator", WIDGETS, [field])]


def test_it_sees_the_commands_first_write(check, cluster, namespace):
    create = ("kubectl", "--kubeconfig", cluster.kubeconfig, "create", "cm", "a", "--from-literal=a=b", "-n", namespace)
    result = check("-o", "json", "--", *create)
    assert result.returncode == 0 and "configmap/a created" in result.stderr
    assert [(row["controller"], row["bumps"]) for row in json.loads(result.stdout)["controllers"]] == [
        ("kubectl-create", 1)
    ]


def test_a_loop_that_outlasts_the_command_is_waited_for_and_outranks_its_failure(check, loop):
    result = check("--", "false")
    assert result.returncode == 1 and "clock-operator" in result.stdout and "exit status: 1" in result.stderr


def test_a_loop_on_a_crd_that_the_command_has_just_installed_is_found(cluster, api, namespace, start_check, repeat):
    group = f"{namespace}.check.example"
    running = start_check("configmaps", f"*.{group}")
    cluster.install_crd(group, "Gizmo")
    gizmo = api.create(objects.make(f"{group}/v1", "Gizmo", namespace, "a", spec={"size": 1}))
    repeat(0.2, lambda: api.patch(gizmo, {"status": {"checkedAt": objects.now(precise=True)}}, "status"))
    assert running.finish() == 1 and f"gizmos.{group}" in running.stdout


def test_editing_and_removing_crds_is_no_reason_to_fail(cluster, api, namespace, start_check):
    group = f"{namespace}.check.example"
    edited, removed = (cluster.install_crd(group, kind) for kind in ("Doodad", "Trinket"))
    running = start_check(f"*.{group}")
    api.patch(edited, {"spec": {"names": {"categories": ["toys"]}}})
    api.delete(removed)
    assert running.finish() == 0, running.stderr


@pytest.mark.parametrize(
    ("command", "words"),
    [(["sh", "-c", "echo hello; exit 7"], "exit status: 7"), (["./absent"], "cannot run ./absent")],
)
def test_a_command_that_fails_is_exit_3(check, command, words):
    result = check("--", *command)
    assert result.returncode == 3 and words in result.stderr
    assert result.stdout.startswith("hello\n") == ("sh" in command)


def test_sigterm_is_passed_on_to_the_command(start, namespace, only):
    script = "trap 'echo cleaned up; exit' TERM; echo begun; while sleep 0.1; do :; done"
    running = start("check", "-n", namespace, *only("pods"), "--", "sh", "-c", script)
    eventually(lambda: "begun" in running.stdout)
    running.popen.send_signal(signal.SIGTERM)
    assert running.wait() == 3 and "cleaned up" in running.stdout


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP], ids=lambda ending: ending.name)
def test_a_signal_ends_every_process_that_the_command_started(start, namespace, only, ending):
    child, orphan, daemon = "sleep 120 & echo $!", "(sleep 120 & echo $!)", "(setsid sleep 120 & echo $!)"
    deaf = "(trap '' TERM; sleep 120 & echo $!)" if ending == signal.SIGTERM else child
    script = f"{child}; {orphan}; {daemon}; {deaf}; echo begun; wait"
    # The tests themselves may run under nohup.
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    running = start("check", "-n", namespace, *only("pods"), "--", "sh", "-c", script)
    signal.signal(signal.SIGHUP, before)
    eventually(lambda: "begun" in running.stdout)
    pids = [int(pid) for pid in running.stdout.split()[:4]]
    assert all(map(is_running, pids))

    running.popen.send_signal(ending)

    exit_code, left = running.wait(), list(filter(is_running, pids))
    for pid in left:
        os.kill(pid, signal.SIGKILL)
    assert (exit_code, left) == (3, [])


def test_under_nohup_a_hangup_ends_nothing(start_check):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    running = start_check("pods")
    signal.signal(signal.SIGHUP, before)
    running.popen.send_signal(signal.SIGHUP)
    assert running.finish() == 0


def test_a_script_sees_its_orphan_end(check):
    script = "pid=$(sleep 0.2 >/dev/null & echo $!); while kill -0 $pid 2>/dev/null; do sleep 0.1; done"
    assert check("--", "timeout", "60", "sh", "-c", script).returncode == 0


def test_with_no_cluster_the_command_is_not_run(refused, relay, tmp_path):
    relay.refuse()
    assert "cannot reach" in refused("check", "--", "touch", tmp_path / "ran", kubeconfig=relay.kubeconfig)
    assert not (tmp_path / "ran").exists()


def test_sight_of_cluster_scoped_objects_alone_is_not_enough(cluster, namespace, refused):
    rules = [{"apiGroups": ["storage.k8s.io"], "resources": ["storageclasses"], "verbs": ["list", "watch"]}]
    kubeconfig = cluster.write_kubeconfig(cluster.create_account(namespace, "a", rules, cluster_wide=True))
    assert "you may not list and watch" in refused("check", "--", "true", kubeconfig=kubeconfig)


def test_a_namespace_that_never_appears_is_not_clean(cluster, only):
    result = run_cli(
        "check", "--kubeconfig", cluster.kubeconfig, "-n", "defualt", *only("pods"), "--", "true", check=False
    )
    assert (result.returncode, result.stdout) == (2, "") and 'no namespace "defualt"' in result.stderr


@pytest.mark.parametrize("fault", ["refuse", "silence"])
def test_a_network_that_fails_at_the_last_moment_is_not_clean(start_check, relay, fault):
    running = start_check("configmaps", kubeconfig=relay.kubeconfig)
    getattr(relay, fault)()
    assert (running.finish(), running.stdout) == (2, "") and "could not observe the whole run" in running.stderr


@pytest.mark.full
def test_writes_that_were_missed_for_good_are_not_clean(start_control_plane, start, only, tmp_path):
    plane, done = start_control_plane(), tmp_path / "done"
    waits = ("sh", "-c", f"until [ -e {done} ]; do sleep 0.2; done")
    running = start("check", *only("configmaps"), "--log.level", "info", "--", *waits, kubeconfig=plane.kubeconfig)
    plane.create_namespace()
    plane.apiserver.kill()
    eventually(lambda: "cannot reach" in running.stderr)
    plane.restart_apiserver()
    eventually(lambda: len(plane.audit_events("/configmaps?watch=true")) > 3, "a watch that holds")
    done.touch()
    assert running.wait() == 2 and "writes to configmaps were missed" in running.stderr
