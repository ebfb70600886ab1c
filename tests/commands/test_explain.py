"""`explain`: finding the object, its writes as they come, and the verdict."""

import itertools
import json
import re
import shlex
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import eventually, objects, run_cli
from support.command import on_terminal


def test_each_write_is_printed_as_it_comes_and_a_fight_is_the_verdict(api, namespace, start, repeat):
    web = api.create(objects.deployment(namespace, "web", 0))
    explain = start("explain", "deploy/web", "-n", namespace, "--for", "1h")
    api.acting_as("tuner").patch(web, {"spec": {"revisionHistoryLimit": 4}})
    eventually(lambda: "tuner  .spec.revisionHistoryLimit: 10 -> 4" in explain.stdout, "the line")

    turns = itertools.cycle([(api.acting_as("gitops"), 7), (api.acting_as("tuner"), 4)])

    def take_turn():
        writer, limit = next(turns)
        writer.patch(web, {"spec": {"revisionHistoryLimit": limit}})

    repeat(1.5, take_turn)
    eventually(lambda: explain.stdout.count("gitops  .spec.revisionHistoryLimit: 4 -> 7") >= 14, "the fight to go on")
    explain.popen.send_signal(signal.SIGINT)
    assert explain.wait() == 0
    assert re.search(rf"Verdict: deployments.apps {namespace}/web, \d+ writes: \w+ field_fight", explain.stdout)


def test_json_is_a_line_for_each_write_and_one_for_the_verdict(login, loop, only):
    result = run_cli(
        "explain", "cm", "settings", "--kubeconfig", login("configmaps"), "--for", "28s", "-o", "json", *only()
    )
    *writes, verdict = map(json.loads, result.stdout.splitlines())
    assert {write["controller"] for write in writes} == {"clock-operator"} and verdict["writes"] == len(writes)
    assert [finding["kind"] for finding in verdict["findings"]] == ["hot_loop"]
    assert {(*activity["fields"], activity["verdict"]) for activity in verdict["activities"]} == {
        (".data.checked", "fault")
    }


def test_the_object_is_followed_even_if_the_config_leaves_out_its_kind(login, loop, only):
    result = run_cli("explain", "cm/settings", "--kubeconfig", login("configmaps"), *only("pods"), "--for", "5s")
    assert "clock-operator" in result.stdout


def test_a_bystander_is_cleared_and_the_loop_beside_it_is_pointed_to(login, loop, namespace, only):
    result = run_cli("explain", "cm/kube-root-ca.crt", "--kubeconfig", login("configmaps"), "--for", "28s", *only())
    assert "0 writes: nothing wrong" in result.stdout
    assert f"hot_loop on configmaps: see `kube-hotloop top -n {namespace}`" in result.stderr


def test_text_is_shown_on_a_terminal_or_on_request_only(api, login, namespace, repeat):
    settings, turns = api.create(objects.config_map(namespace, "settings", mode="on")), itertools.count()
    repeat(0.3, lambda: api.patch(settings, {"data": {"mode": f"private-{next(turns)}"}}))
    arguments = ("explain", "cm/settings", "--kubeconfig", login("configmaps"), "--for", "4s")
    piped = run_cli(*arguments).stdout
    assert ".data.mode: A -> B" in piped and "private-" not in piped
    assert "private-" in run_cli(*arguments, "--show-values").stdout
    assert "private-" in on_terminal(*arguments, columns=100)


def test_a_copy_of_a_secret_in_its_annotation_is_not_shown(api, namespace, start, only):
    secret = api.create(objects.make("v1", "Secret", namespace, "login", stringData={"password": "first"}))
    flags = ("-n", namespace, "--watch-secrets", "--show-values", "--for", "1h", *only())
    explain = start("explain", "secret/login", *flags)
    copy = {"kapp.k14s.io/original": json.dumps({"stringData": {"password": "hunter2"}})}
    api.patch(secret, {"metadata": {"annotations": copy, "labels": {"hint": "hunter2"}}})
    eventually(lambda: "kapp.k14s.io/original" in explain.stdout and ".labels.hint" in explain.stdout, "the write")
    assert "hunter2" not in explain.stdout


def test_any_name_that_kubectl_takes_will_do(cluster, api, namespace, only, cleanup):
    group, short = f"{namespace}.explain.example", namespace.replace("-", "")
    crd = cluster.install_crd(group, "Sprocket", "Cluster")
    cleanup.callback(api.delete, crd)
    api.patch(crd, {"spec": {"names": {"shortNames": [short]}}})
    eventually(lambda: short in cluster.kubectl("api-resources", check=False).stdout, "the short name", interval=2)
    api.create(objects.make(f"{group}/v1", "Sprocket", None, "network"))
    for kind in (short, f"Sprocket.{group}", f"sprockets.v1.{group}", f"sprocket.{namespace}"):
        result = run_cli("explain", kind, "network", "--kubeconfig", cluster.kubeconfig, "--for", "1ms")
        assert f"Watching sprockets.{group}/network" in result.stderr


def test_a_server_without_aggregated_discovery_is_understood(cluster, api, namespace, cleanup):
    asked = []

    class WithoutAcceptHeader(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            reply = api.request("GET", self.path)
            self.send_response(reply.status_code)
            self.end_headers()
            self.wfile.write(reply.content)

    proxy = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), WithoutAcceptHeader))
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    cleanup.callback(proxy.shutdown)
    kubeconfig = cluster.write_kubeconfig("unused", namespace, url=f"http://127.0.0.1:{proxy.server_port}")
    result = run_cli("explain", "hpa/web", "--kubeconfig", kubeconfig, check=False)
    assert "there is no horizontalpodautoscalers.autoscaling/web" in result.stderr
    assert "/apis/autoscaling/v1" in asked and asked[-1].startswith(f"/apis/autoscaling/v2/namespaces/{namespace}/")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["deplyoment/web"], "did you mean deployments.apps?"),
        (["deploy/web"], "there is no deployments.apps/web in namespace default"),
        (["node", "absent"], "there is no nodes/absent"),
        (["deploy"], "as `deploy/web` or `deploy web`"),
        (["deploy/web", "-A"], "pass -n in place of -A"),
        (["secret/a"], "--watch-secrets"),
        (["bindings/a"], "cannot be watched"),
    ],
)
def test_bad_input_is_named(refused, arguments, words):
    assert words in refused("explain", *arguments)


def test_the_advice_on_a_missing_permission_works(cluster, refused, login, namespace):
    kubeconfig, arguments = login(), ("explain", "cm/kube-root-ca.crt", "--for", "1ms")
    line = refused(*arguments, kubeconfig=kubeconfig)
    assert f"you may not list and watch configmaps in namespace {namespace}" in line
    for command in line.split("`")[1].replace("USER", f"system:serviceaccount:{namespace}:reader").split("&&"):
        cluster.kubectl(*shlex.split(command)[1:])
    eventually(lambda: run_cli(*arguments, "--kubeconfig", kubeconfig), "the permission to hold")


def test_it_gives_no_verdict_on_what_it_could_not_watch(start, relay, namespace, only):
    explain = start("explain", "cm/kube-root-ca.crt", "-n", namespace, *only("pods"), kubeconfig=relay.kubeconfig)
    relay.refuse()
    explain.popen.send_signal(signal.SIGINT)
    assert explain.wait() == 2
    assert "cannot tell" in explain.stdout
