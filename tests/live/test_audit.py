"""The audit log as it is written: posted to the webhook, or followed in a file."""

import gzip
import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
import requests
from support import ApiError, Authority, audit, cloud, eventually, http, objects, run_cli

ONLY_CONFIG_MAPS = {"resources": {"include": ["configmaps"]}}
MIB = 1 << 20


@pytest.fixture
def webhook(tmp_path):
    return audit.Webhook(tmp_path / "webhook")


@pytest.fixture
def start(serve, namespace):
    return lambda *flags: serve("-n", namespace, *flags, config=ONLY_CONFIG_MAPS)


def conflicts(exporter, controller="racer"):
    rows = [row for row in exporter.report()["controllers"] if row["controller"] == controller]
    return sum(row["conflicts"] for row in rows if row["conflicts_source"] == "audit")


def total(exporter, metric, **labels):
    return exporter.metrics().total(metric, **labels)


def skipped(exporter, reason):
    return total(exporter, "hotloop_input_skipped_total", source="audit", reason=reason) or 0


def wait_for(count, expected):
    def is_reached():
        assert count() == expected
        return True

    eventually(is_reached, f"a count of {expected}")


def lines(namespace, count, controller="racer"):
    return "".join(json.dumps(audit.conflict(namespace, controller)) + "\n" for _ in range(count))


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_a_real_api_server_is_heard_by_webhook_and_by_file(start_control_plane, serve, webhook):
    flags = [f"--audit-webhook-config-file={webhook.kubeconfig}", "--audit-webhook-batch-max-wait=1s"]
    flags += ["--audit-webhook-initial-backoff=1s", "--audit-log-maxsize=1"]
    plane = start_control_plane(apiserver_flags=flags, audit_policy=audit.SHIPPED / "policy.yaml")
    by_webhook, by_file = exporters = [
        serve(*source, kubeconfig=plane.kubeconfig, config=ONLY_CONFIG_MAPS)
        for source in (webhook.flags, ["--audit.file", plane.audit_log])
    ]
    stale = plane.api.create(objects.config_map("default", "settings", colour="private-value"))
    plane.api.patch(stale, {"data": {"size": "2"}})
    racer = plane.api.acting_as("racer")

    def lose_race(**params):
        assert racer.request("PUT", racer.path(stale), json=stale, params=params).status_code == 409

    lose_race(dryRun="All")
    with pytest.raises(ApiError, match="AlreadyExists"):
        racer.create(objects.config_map("default", "settings"))
    # The padding is logged, so the API server rotates its file in each round.
    for so_far in (60, 120, 180):
        for _ in range(60):
            lose_race(padding="x" * 20_000)
        wait_for(lambda: conflicts(by_file), so_far)
    wait_for(lambda: conflicts(by_webhook), 180)

    for exporter in exporters:
        wait_for(partial(total, exporter, "hotloop_write_requests_total", controller="racer", result="exists"), 1)
        assert exporter.metrics().total("hotloop_source_up", source="audit") == 1
        assert exporter.report()["coverage"]["skipped_total"] == 0
    logs = [path.read_text() for path in plane.directory.glob("audit*.log")]
    assert len(logs) > 3
    assert not any("private-value" in log or '"verb":"list"' in log for log in logs)


def test_a_request_without_credentials_is_refused(start, webhook, namespace, tmp_path):
    clients = Authority(tmp_path / "clients")
    exporter = start(*webhook.flags, "--audit.client-ca-file", clients.cert)
    assert exporter.metrics().total("hotloop_source_up", source="audit") == 0
    refused = audit.batch([audit.conflict(namespace, "stranger")])

    for credentials in (None, "Bearer ", "Bearer wrong", f"Basic {webhook.token}"):
        assert webhook.post(refused, headers={"Authorization": credentials}).status_code == 401
    with pytest.raises(requests.ConnectionError):
        webhook.post(refused, headers={}, cert=Authority(tmp_path / "others").issue("apiserver"))
    with_token = {"Authorization": f"Bearer {webhook.token}"}
    assert http("POST", f"http://{webhook.address}/audit", data=refused, headers=with_token).status_code == 400

    assert webhook.post(audit.batch([audit.conflict(namespace, "racer")])).ok
    assert webhook.post(audit.batch([audit.conflict(namespace, "racer")]), headers={}, cert=clients.issue("api")).ok
    wait_for(lambda: (conflicts(exporter), skipped(exporter, "unauthorized")), (2, 4))
    assert conflicts(exporter, "stranger") == 0
    assert webhook.token not in exporter.log()


def test_a_new_token_takes_effect_without_a_restart(start, webhook):
    start(*webhook.flags)
    webhook.token_file.write_text("\ufeffnew-token\r\n")
    eventually(lambda: webhook.post(audit.batch([]), headers={"Authorization": "Bearer new-token"}).ok)
    assert webhook.post(audit.batch([])).status_code == 401


def test_a_bad_request_costs_no_other_anything(start, webhook, namespace):
    exporter = start(*webhook.flags)
    good = audit.batch(audit.conflict(namespace, "racer") for _ in range(3))
    malformed = [b"", b"private-value", b"\xff\xfe", b"[]", b'{"items": 1}', good[:-40], b"[" * 100_000]

    assert [webhook.post(body).status_code for body in malformed] == [400] * len(malformed)
    assert webhook.post(None, "GET").status_code == 405
    assert webhook.post(b" " * (17 * MIB)).status_code == 413
    assert webhook.post(b" " * MIB for _ in range(17)).status_code == 413
    assert webhook.post(audit.batch(["private-value", audit.conflict(namespace, "racer"), {}])).ok
    assert webhook.post(good).ok

    wait_for(lambda: (skipped(exporter, "malformed"), skipped(exporter, "too_large")), (len(malformed) + 2, 2))
    wait_for(lambda: conflicts(exporter), 4)
    assert "private-value" not in exporter.log() + json.dumps(exporter.report())


def test_a_shippers_post_is_read_in_each_providers_form_with_the_same_bounds(start, webhook, namespace):
    exporter = start(*webhook.flags)
    posted = 0
    for form in cloud.FORMS.values():
        for layout in (json.dumps, lambda records: "".join(json.dumps(record) + "\n" for record in records)):
            for pack in (bytes, gzip.compress):
                body = pack(layout([form(audit.conflict(namespace, "racer")) for _ in range(3)]).encode())
                assert webhook.post(body, headers={}).status_code == 401
                assert [webhook.post(body).status_code for _ in range(2)] == [200, 200]
                posted += 3
    assert webhook.post(body[:-20]).status_code == 400
    assert webhook.post(gzip.compress(b" " * (17 * MIB))).status_code == 413

    wait_for(lambda: (conflicts(exporter), skipped(exporter, "malformed")), (posted, 1))
    assert total(exporter, "hotloop_source_up", source="audit") == 1


def test_an_entry_counts_once_however_often_and_in_whatever_order_it_comes(start, webhook, namespace, tmp_path):
    log = tmp_path / "audit.log"
    log.touch()
    exporter = start(*webhook.flags, "--audit.file", log)
    entries = [audit.conflict(namespace, "racer") for _ in range(30)]
    received = [entry | {"stage": "RequestReceived", "responseStatus": None} for entry in entries]
    elsewhere = [audit.conflict("another-namespace", "racer")]

    for batch in (received, entries[20:], entries[:10], entries[:10], entries[::-1], elsewhere):
        assert webhook.post(audit.batch(batch)).ok
    append(log, "".join(json.dumps(entry) + "\n" for entry in entries) + lines(namespace, 1, "last"))

    wait_for(lambda: conflicts(exporter, "last"), 1)
    assert conflicts(exporter) == 30


def test_a_file_that_rotates_twice_during_a_stall_is_read_or_counted(start, namespace, tmp_path):
    log = tmp_path / "audit.log"
    log.touch()
    exporter = start("--audit.file", log)

    def rotate_during_a_stall(*backups):
        exporter.popen.send_signal(signal.SIGSTOP)
        for backup in backups:
            append(log, lines(namespace, 2))
            log.rename(tmp_path / backup)
        log.write_text(lines(namespace, 1))
        exporter.popen.send_signal(signal.SIGCONT)

    rotate_during_a_stall("audit-2026-03-01T10-00-00.000.log", "audit-2026-03-01T10-00-01.000.log")
    wait_for(lambda: conflicts(exporter), 5)
    assert not skipped(exporter, "overload")

    rotate_during_a_stall("audit-2026-03-01T10-00-02.000.log.gz", "audit-2026-03-01T10-00-03.000.log.gz")
    wait_for(lambda: (conflicts(exporter), skipped(exporter, "overload")), (8, 1))


def test_a_file_is_followed_through_rotation_and_truncation(start, namespace, tmp_path):
    log, rotated = tmp_path / "audit.log", tmp_path / "audit.log.1"
    log.write_text(lines(namespace, 5, "before-the-start"))
    exporter = start("--audit.file", log)

    def expect(so_far):
        wait_for(lambda: conflicts(exporter), so_far)

    whole, half = lines(namespace, 2), lines(namespace, 1)
    append(log, whole + half[:100])
    expect(2)
    append(log, half[100:] + lines(namespace, 1))
    log.rename(rotated)
    expect(4)
    log.write_text(lines(namespace, 2))
    expect(6)
    # A writer that has not yet been told to open the new file.
    append(rotated, lines(namespace, 1))
    expect(7)
    # Emptied, and at once longer than before.
    log.write_text(lines(namespace, 10))
    expect(17)
    log.unlink()
    log.write_text('{"auditID": "cut off\n' + "x" * (18 * MIB) + "\n" + lines(namespace, 1))
    expect(18)

    wait_for(lambda: (skipped(exporter, "malformed"), skipped(exporter, "too_large")), (1, 1))
    assert conflicts(exporter, "before-the-start") == 0


def test_a_flood_is_counted_or_dropped_and_costs_the_watches_nothing(start, webhook, api, namespace, repeat):
    settings = api.create(objects.config_map(namespace, "settings", at="never"))
    exporter = start(*webhook.flags)
    batches, size = 100, 400
    writer = api.acting_as("steady")
    writing = repeat(0.2, lambda: writer.patch(settings, {"data": {"at": objects.now(precise=True)}}))
    scraping = repeat(0.5, exporter.metrics)

    def post(number):
        body = audit.batch(audit.conflict(namespace, "racer", f"object-{number}-{n}") for n in range(size))
        return webhook.post(body, timeout=120).status_code

    with ThreadPoolExecutor(8) as senders:
        assert set(senders.map(post, range(batches))) == {200}
    writing.stop()
    scraping.stop()

    wait_for(lambda: conflicts(exporter) + skipped(exporter, "overload"), batches * size)
    wait_for(lambda: total(exporter, "hotloop_resource_version_bumps_total", controller="steady"), writing.rounds)
    peak_kib = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{exporter.popen.pid}/status").read_text())[1]
    assert int(peak_kib) * 1024 < 150 * MIB
    assert webhook.post(audit.batch([audit.conflict(namespace, "afterwards")])).ok
    wait_for(lambda: conflicts(exporter, "afterwards"), 1)


def test_what_only_the_user_can_put_right_is_refused_at_the_start(cluster, webhook, tmp_path):
    empty = tmp_path / "empty"
    empty.touch()
    for flags, advice in [
        (["--audit.listen-address", webhook.address], "give --audit.tls-cert-file"),
        (webhook.tls_flags, "give --audit.token-file or --audit.client-ca-file"),
        ([*webhook.tls_flags, "--audit.token-file", empty], "expected one token"),
        ([*webhook.tls_flags, "--audit.token-file", tmp_path / "missing"], "missing"),
        (["--audit.file", tmp_path], "not a regular file"),
    ]:
        serve = ["serve", "--kubeconfig", cluster.kubeconfig, "--web.listen-address", "127.0.0.1:0"]
        result = run_cli(*serve, *flags, check=False, timeout=60)
        assert result.returncode == 2 and advice in result.stderr, result.stderr
