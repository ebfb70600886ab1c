"""Controllers' logs, read through the real API server."""

import json
from datetime import UTC, datetime

import pytest
from support import Kubelet, eventually, objects

ONLY_PODS = {"resources": {"include": ["pods"]}}
CHOSEN = {"role": "controller"}


def failures(count):
    """Lines that are all alike, so that only their place in the log tells them apart."""
    error = 'Operation cannot be fulfilled on widgets.example.org "a": the object has been modified'
    entry = {"level": "error", "ts": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", "msg": "Reconciler error"}
    entry |= {"controller": "widget", "namespace": "shop", "name": "a", "error": error}
    return f'{json.dumps(entry)}\n{{"level": "info", "msg": "reconciling"}}\n' * count


def errors(exporter):
    """By controller, for those whose logs are read."""
    rows = exporter.report()["controllers"]
    return {row["controller"]: row["reconcile_errors"] for row in rows if row["reconcile_errors_source"] == "logs"}


def wait_for_errors(exporter, **expected):
    def are_counted():
        assert errors(exporter) == expected
        return True

    eventually(are_counted, "the errors in the logs")


def is_up(exporter):
    return exporter.metrics().total("hotloop_source_up", source="logs")


@pytest.fixture
def follow(serve, namespace):
    flags = ["-n", namespace, "--logs.namespace", namespace, "--logs.selector", "role=controller"]
    return lambda *more, **options: serve(*flags, *more, config=ONLY_PODS, **options)


@pytest.fixture
def run_pod(api, namespace, kubelet):
    def run(name, labels=CHOSEN, **spec):
        api.create(objects.pod(namespace, name, labels | {"app": name}, **spec))
        return kubelet.wait_running(f"app={name}")[0]

    return run


def test_no_line_is_lost_or_counted_twice_across_reconnects_and_restarts(follow, run_pod, kubelet):
    pod = run_pod("widgets")
    log = kubelet.log(pod)
    log.write(failures(7))
    exporter = follow()
    wait_for_errors(exporter, widgets=0)

    log.write(failures(3))
    wait_for_errors(exporter, widgets=3)

    # Within one second, which is as fine as a new connection can ask.
    log.write(failures(2))
    log.disconnect()
    log.write(failures(2))
    wait_for_errors(exporter, widgets=7)

    log.write(failures(1))
    kubelet.restart_containers(pod)
    log.write(failures(2))
    wait_for_errors(exporter, widgets=10)

    # The container's last words come while nobody is connected.
    log.disconnect()
    log.write(failures(4))
    kubelet.restart_containers(pod)
    log.write(failures(1))
    wait_for_errors(exporter, widgets=15)

    eventually(lambda: exporter.metrics().total("hotloop_conflicts_total", reconciler="widget", source="logs") == 15)
    assert (errors(exporter), log.followers, is_up(exporter)) == ({"widgets": 15}, 1, 1)


def test_only_a_log_that_a_profile_knows_reads_zero(follow, run_pod, kubelet):
    idle, unknown = (kubelet.log(run_pod(name)) for name in ("idle", "shelver"))
    idle.write('{"level": "info", "msg": "Starting workers", "controller": "widget", "worker count": 1}')
    exporter = follow()
    eventually(lambda: unknown.followers, "both logs to be read")
    unknown.write('level=error msg="the shelf would not fit"\n' * 3)

    eventually(lambda: any("shelver (3 error lines)" in hint for hint in exporter.report()["coverage"]["hints"]))
    wait_for_errors(exporter, idle=0)
    assert is_up(exporter) == 1

    unknown.write(failures(2))
    wait_for_errors(exporter, idle=0, shelver=2)
    assert not [hint for hint in exporter.report()["coverage"]["hints"] if "error lines" in hint]


def test_a_workloads_pods_and_containers_add_up_and_others_are_not_read(follow, run_pod, api, namespace, kubelet):
    bystander = kubelet.log(run_pod("bystander", labels={}))
    exporter = follow()
    containers = [{"name": name, "image": "registry.example/app:1"} for name in ("main", "sidecar")]
    deployment = objects.deployment(namespace, "widgets", containers=containers)
    deployment["spec"]["template"]["metadata"]["labels"] = CHOSEN | {"app": "widgets"}
    api.create(deployment)

    [first] = kubelet.wait_running("app=widgets")
    for log in (bystander, kubelet.log(first, "main"), kubelet.log(first, "sidecar")):
        log.write(failures(2))
    wait_for_errors(exporter, widgets=4)

    api.delete(first)
    name = first["metadata"]["name"]
    second = eventually(lambda: [p for p in kubelet.wait_running("app=widgets") if p["metadata"]["name"] != name])[0]
    kubelet.log(second).write(failures(3))
    wait_for_errors(exporter, widgets=7)
    assert bystander.followers == 0


def test_streams_are_bounded_and_a_log_that_waited_is_read_whole(follow, run_pod, kubelet):
    pods = {name: run_pod(name) for name in ("one", "two", "three")}
    exporter = follow("--logs.max-streams", "2")
    for pod in pods.values():
        kubelet.log(pod).write(failures(2))

    eventually(lambda: list(errors(exporter).values()) == [2, 2], "two of the logs")
    eventually(lambda: exporter.metrics().total("hotloop_input_skipped_total", source="logs", reason="overload"))
    assert sum(kubelet.log(pod).followers for pod in pods.values()) == 2
    assert "raise --logs.max-streams" in exporter.log()

    read = errors(exporter)
    [waiting] = pods.keys() - read.keys()
    kubelet.finish(pods[next(iter(read))])
    eventually(lambda: errors(exporter).get(waiting) == 2, "the third log")


def test_a_log_that_may_not_be_read_is_no_zero(follow, run_pod, kubelet, cluster, api, namespace):
    log = kubelet.log(run_pod("widgets"))
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list", "watch"]}]
    exporter = follow(kubeconfig=cluster.write_kubeconfig(cluster.create_account(namespace, "reader", rules)))
    log.write(failures(2))

    eventually(lambda: "grant get on pods/log" in exporter.log() and is_up(exporter) == 0, "the refusal")
    assert errors(exporter) == {}

    role = objects.make("rbac.authorization.k8s.io/v1", "Role", namespace, f"{namespace}-reader")
    api.patch(role, {"rules": [*rules, {"apiGroups": [""], "resources": ["pods/log"], "verbs": ["get"]}]})
    wait_for_errors(exporter, widgets=2)
    assert is_up(exporter) == 1


@pytest.mark.full
def test_what_is_logged_while_the_api_server_is_away_is_read_once(start_control_plane, serve, cleanup):
    plane = start_control_plane()
    namespace = plane.create_namespace()
    kubelet = cleanup.enter_context(Kubelet(plane, namespace))
    plane.api.create(objects.pod(namespace, "widgets", nodeName=kubelet.name))
    log = kubelet.log(kubelet.wait_running()[0])
    exporter = serve("--logs.namespace", namespace, kubeconfig=plane.kubeconfig, config=ONLY_PODS)
    log.write(failures(3))
    wait_for_errors(exporter, widgets=3)

    plane.apiserver.kill()
    log.write(failures(4))
    eventually(lambda: is_up(exporter) == 0, "the source to be down")
    plane.apiserver.start()

    wait_for_errors(exporter, widgets=7)
    eventually(lambda: is_up(exporter) == 1, "the source to be up")
