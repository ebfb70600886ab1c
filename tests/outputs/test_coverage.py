"""One verdict on coverage, alike in the terminal, the report, the metrics and the page."""

import json

from playwright.sync_api import expect
from support import eventually, run_cli
from support.relay import Relay
from support.saved import CORPUS, analyze, sample

ONLY_PODS = {"resources": {"include": ["pods"]}}


def state_in_metrics(exporter):
    samples = exporter.metrics().samples("hotloop_coverage")
    assert sorted(sample.value for sample in samples) == [0, 0, 1]
    return next(sample.labels["state"] for sample in samples if sample.value)


def test_a_file_that_was_mostly_skipped_is_not_a_healthy_one(tmp_path):
    lines = sample("watch").splitlines()
    damaged = tmp_path / "watch.jsonl"
    damaged.write_text("\n".join([*lines[:3], *(line[: len(line) // 2] + '"}' for line in lines[3:-1]), lines[-1]]))
    coverage = analyze(damaged)["coverage"]
    assert coverage["state"] == "partial" and "input was skipped" in coverage["gaps"][0]
    assert "No warnings, but input was skipped" in run_cli("analyze", damaged).stdout


def test_a_whole_recording_of_heartbeats_is_healthy_and_says_why():
    text = run_cli("analyze", CORPUS / "quiet-heartbeats").stdout
    assert "Nothing wrong" in text and "Coverage:" not in text
    assert "BUSIEST ACTIVITIES\nhealthy" in text and "an hour into etcd" in text


def test_a_start_is_not_an_all_clear(namespace, serve):
    exporter = serve("-n", namespace, config=ONLY_PODS | {"thresholds": {"sustainedSeconds": 3600}})
    assert state_in_metrics(exporter) == exporter.report()["coverage"]["state"] == "partial"
    page = exporter.get("/").text
    assert "No warnings, but only" in page and "Nothing wrong" not in page


def test_most_resources_forbidden_is_not_an_all_clear(cluster, namespace):
    rules = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list", "watch"]}]
    kubeconfig = cluster.write_kubeconfig(cluster.create_account(namespace, "reader", rules), namespace)
    text = run_cli("check", "-n", namespace, "--kubeconfig", kubeconfig, "--", "true").stdout
    assert "No warnings, but watching is forbidden on" in text and "Coverage: partial" in text


def test_what_the_user_left_out_is_named_and_an_outage_shows_on_an_open_page(
    cluster, api, namespace, serve, cleanup, open_page
):
    relay = cleanup.enter_context(Relay(cluster.url))
    kubeconfig = cluster.write_kubeconfig(cluster.admin_token, url=relay.url)
    exporter = serve("-n", namespace, kubeconfig=kubeconfig, config=ONLY_PODS | {"thresholds": {"sustainedSeconds": 1}})
    eventually(lambda: state_in_metrics(exporter) == "full")
    report = exporter.report()
    assert report["kubernetes_version"] == api.request("GET", "/version").json()["gitVersion"]
    left_out = report["coverage"]["left_out"]
    assert (left_out["secrets"], left_out["outside_namespace"]) == (True, namespace)
    assert "configmaps" in left_out["excluded_resources"] and "pods" not in left_out["excluded_resources"]
    assert "--watch-secrets" in json.dumps(report["coverage"]["hints"])

    page = open_page(exporter.url)
    expect(page.locator("#verdict")).to_contain_text("Nothing wrong")
    expect(page.locator("#verdict")).to_contain_text("left out: Secrets")
    page.get_by_role("button", name="Pause").click()
    relay.refuse()
    expect(page.locator("#gaps")).to_contain_text("Blind: ")
    assert page.title().startswith("Blind · ") and state_in_metrics(exporter) == "blind"
