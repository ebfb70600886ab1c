"""`demo`, and the routes that it shares with `serve`."""

import signal
from datetime import UTC, datetime

import pytest
from support import REPOSITORY, Exporter, eventually, http, run, run_cli

INCIDENTS = {"worker-0", "network", "virt-operator-lock", "cluster-api", "target", "web", "tls"}


def test_the_seven_incidents_are_found_at_once_and_the_healthy_traffic_is_not(demo):
    assert sorted(finding["object"]["name"] for finding in demo.warnings(active=True)) == sorted(INCIDENTS)


def test_it_prints_the_findings_and_says_that_it_is_a_demo(demo):
    log = demo.log()
    assert all(name in log for name in INCIDENTS)
    assert "This is a demo" in log and f"{demo.url}/" in log
    assert "<b>Demo.</b>" in demo.get("/").text


def test_it_plays_in_the_present(demo):
    until = datetime.fromisoformat(demo.report()["until"])
    assert abs((datetime.now(UTC) - until).total_seconds()) < 120


@pytest.mark.parametrize(
    "metric",
    [
        "resource_version_bumps",
        "stored_bytes",
        "conflicts",
        "reconcile_errors",
        "write_requests",
        "read_requests",
        "observations",
    ],
)
def test_counters_keep_moving(demo, metric):
    before = demo.metrics().total(f"hotloop_{metric}_total")
    eventually(lambda: demo.metrics().total(f"hotloop_{metric}_total") > before)


def test_promtool_accepts_the_metrics(demo):
    run("promtool", "check", "metrics", input=demo.metrics().text)


def test_a_scraper_sees_zero_once_and_curl_never(tmp_path):
    def bumps(**headers):
        lines = http("GET", f"{demo.url}/metrics", headers=headers).text.splitlines()
        return sum(int(line.split()[-1]) for line in lines if line.startswith("hotloop_resource_version_bumps_total"))

    with Exporter(tmp_path, ["demo"]) as demo:
        demo.wait_ready()
        prometheus = {"X-Prometheus-Scrape-Timeout-Seconds": "10"}
        assert [bumps() > 0, bumps(**prometheus) > 0, bumps(**prometheus) > 0] == [True, False, True]
        assert demo.stop(signal.SIGINT) == 0


def test_every_runbook_is_served(demo):
    index = demo.get("/runbooks/").text
    for runbook in (REPOSITORY / "docs/runbooks").glob("*.md"):
        assert runbook.stem in index
        for name in (runbook.stem, runbook.name):
            assert f"<h1>{runbook.stem}</h1>" in demo.get(f"/runbooks/{name}").text


def test_what_is_not_served_says_so(demo):
    assert demo.get("/findings/0123456789abcdef").status_code == 404
    assert demo.get("/runbooks/..%2F..%2FCargo.toml").status_code == 404
    assert http("POST", f"{demo.url}/metrics").status_code == 405


def test_it_stays_on_loopback_unless_told_otherwise():
    assert "[default: 127.0.0.1:19409]" in run_cli("demo", "--help").stdout


def test_a_port_in_use_names_the_flag(demo):
    result = run_cli("demo", "--web.listen-address", demo.address, check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert "the port is in use; choose another with --web.listen-address" in result.stderr
