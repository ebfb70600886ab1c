"""`top`, and through it the habits that all commands share."""

import json
import os
import re
import signal
import subprocess

import pytest
from support import objects, run, run_cli
from support.command import on_terminal
from support.exporter import binary

ESCAPE = re.compile(r"\x1b\[[0-9;]*m")


def test_a_user_of_one_namespace_finds_a_loop_through_kubectl(login, loop, namespace, only, tmp_path):
    (tmp_path / "kubectl-hotloop").symlink_to(binary())
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "KUBECONFIG": str(login("configmaps"))}
    result = run("kubectl", "hotloop", "top", "--for", "28s", "-o", "json", *only(), env=env)

    report = json.loads(result.stdout)
    [finding] = report["findings"]
    assert (finding["kind"], finding["controller"]) == ("hot_loop", "clock-operator")
    assert finding["object"] == {"resource": "configmaps", "namespace": namespace, "name": "settings"}
    assert report["coverage"]["resources_not_watched"] > 10
    assert f"Watching 1 resource in namespace {namespace} for 28s; -A takes all" in result.stderr
    assert "Usage: kubectl hotloop top" in run("kubectl", "hotloop", "top", "--help", env=env).stdout


def test_ctrl_c_prints_the_report_early(start, namespace):
    top = start("top", "-n", namespace, "--for", "1h")
    top.popen.send_signal(signal.SIGINT)
    assert top.wait() == 0
    assert "resources watched" in top.stdout and not ESCAPE.search(top.stdout + top.stderr)


@pytest.mark.parametrize("no_color", ["", "1"])
def test_on_a_terminal_it_fits_and_is_coloured_unless_declined(login, loop, no_color):
    arguments = ("top", "--kubeconfig", login("configmaps"), "--for", "4s")
    printed = on_terminal(*arguments, columns=48, env={"NO_COLOR": no_color})
    assert bool(ESCAPE.search(printed)) != bool(no_color)
    assert "clock-operator" in printed and max(map(len, ESCAPE.sub("", printed).splitlines())) <= 48


@pytest.mark.parametrize("arguments", [["top", "--for", "1s"], ["explain", "cm/settings"], ["record", "-"]])
def test_a_closed_pipe_ends_it_quietly(login, loop, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    command = [binary(), *arguments, "--kubeconfig", login("configmaps")]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True, timeout=120, check=False)
    os.close(writer)
    assert result.returncode == 0 and "error" not in result.stderr.lower()


def test_a_silent_network_is_not_a_healthy_cluster(start, relay, only, namespace):
    top = start("top", "-n", namespace, "--for", "1h", *only("pods"), kubeconfig=relay.kubeconfig)
    relay.silence()
    top.popen.send_signal(signal.SIGINT)
    assert top.wait() == 0
    # The probe and the watch give up after equally long, and the verdict's wording depends on which is first.
    assert "down: watch" in top.stdout and "Nothing wrong" not in top.stdout
    assert "a source is down" in top.stdout or "Cannot tell" in top.stdout


def test_by_cost_a_few_large_writes_come_before_many_small_ones(api, namespace, start, only):
    small = api.create(objects.config_map(namespace, "small", round="none"))
    large = api.create(objects.config_map(namespace, "large", round="none", text="x" * 200_000))
    top = start("top", "-n", namespace, "--for", "1h", "--sort-by", "cost", "-o", "json", *only("configmaps"))
    api.acting_as("indexer").patch(large, {"data": {"round": "1"}})
    for number in range(20):
        api.acting_as("chatter").patch(small, {"data": {"round": str(number)}})
    top.popen.send_signal(signal.SIGINT)
    assert top.wait() == 0
    assert [row["controller"] for row in json.loads(top.stdout)["controllers"]][:2] == ["indexer", "chatter"]


def test_a_misspelt_namespace_is_not_a_healthy_one(refused):
    assert 'there is no namespace "defualt"' in refused("top", "-n", "defualt")


def test_an_api_server_that_is_away_is_not_waited_for(refused, relay):
    relay.refuse()
    assert "cannot reach the API server at 127.0.0.1" in refused("top", kubeconfig=relay.kubeconfig)


def test_a_user_of_one_namespace_who_asks_for_all_is_told_so(refused, login):
    assert "in all namespaces: pass -n" in refused("top", "-A", kubeconfig=login("pods"))


def test_flags_may_follow_the_subcommand(cluster, namespace, only):
    flags = ("--kubeconfig", cluster.kubeconfig, "--context", "test", f"--namespace={namespace}")
    assert f"1 resource in namespace {namespace}" in run_cli("top", *flags, *only("pods"), "--for=1s").stderr
