"""The bytes and objects that the exporter counts, against what was written and what etcd holds."""

import base64
import json
import random

import pytest
from support import Metrics, eventually, http, objects

GROUP = "cost.example"
BLOBS = f"blobs.{GROUP}"


def text(length):
    return base64.b64encode(random.randbytes(length * 3 // 4)).decode()


def size(obj):
    return len(json.dumps(obj, separators=(",", ":")))


def new_object(resource, namespace, name, payload):
    """A new version of an object, which carries `payload`."""
    if resource == "configmaps":
        return objects.config_map(namespace, name, payload=payload)
    if resource == BLOBS:
        return objects.make(f"{GROUP}/v1", "Blob", namespace, name, spec={"payload": payload})
    return objects.deployment(namespace, name, 0, nodeSelector={"payload": payload.encode().hex()})


def wait_for_bumps(exporter, controller, count):
    def scrape():
        metrics = exporter.metrics()
        assert metrics.total("hotloop_resource_version_bumps_total", controller=controller) == count
        return metrics

    return eventually(scrape, f"{count} bumps by {controller}")


@pytest.mark.parametrize("resource", ["configmaps", BLOBS])
def test_stored_bytes_are_those_that_each_controller_wrote(cluster, api, namespace, serve, resource):
    cluster.install_crd(GROUP, "Blob")
    exporter = serve("-n", namespace)

    for controller, payload_bytes in {"small-writer": 100, "large-writer": 50_000}.items():
        writer, written = api.acting_as(controller), 0
        for number in range(30):
            version = new_object(resource, namespace, f"{controller}-{number % 3}", text(payload_bytes))
            written += size(writer.apply(version))
            # This one stores nothing.
            writer.apply(version)

        metrics = wait_for_bumps(exporter, controller, 30)
        stored = metrics.total("hotloop_stored_bytes_total", controller=controller, resource=resource)
        assert stored == pytest.approx(written, rel=0.05)


@pytest.mark.parametrize("resource", ["configmaps", BLOBS])
def test_objects_are_those_that_the_api_server_lists(cluster, api, namespace, serve, resource):
    cluster.install_crd(GROUP, "Blob")
    older = [api.create(new_object(resource, namespace, f"older-{n}", text(2000))) for n in range(10)]
    exporter = serve("-n", namespace)

    def match_the_list():
        listed, metrics = api.items(older[0]["apiVersion"], older[0]["kind"], namespace), exporter.metrics()
        assert metrics.total("hotloop_objects", resource=resource) == len(listed)
        listed_bytes = sum(map(size, listed))
        assert metrics.total("hotloop_object_bytes", resource=resource) == pytest.approx(listed_bytes, rel=0.05)
        return True

    eventually(match_the_list, "the first list to be counted")
    # What was there before the exporter started is not put down to anybody.
    assert not exporter.metrics().total("hotloop_stored_bytes_total", resource=resource)

    for number in range(15):
        api.create(new_object(resource, namespace, f"newer-{number}", text(5000)))
    for obj in older[:4]:
        api.delete(obj)
    api.patch(older[-1], new_object(resource, namespace, older[-1]["metadata"]["name"], text(40_000)))
    eventually(match_the_list, "the changes to be counted")


@pytest.mark.full
def test_stored_bytes_estimate_the_growth_of_etcd(start_control_plane, serve):
    """With -rP, prints the table in docs/metrics.md. Nothing else writes here, and nothing is compacted."""
    plane, versions = start_control_plane(apiserver_flags=["--etcd-compaction-interval=0"]), 500
    plane.install_crd(GROUP, "Blob")
    namespace = plane.create_namespace()
    exporter = serve("-n", namespace, kubeconfig=plane.kubeconfig)

    def etcd_bytes():
        # Asking for its hash makes etcd commit its batch, and so bring the size up to date.
        http("POST", f"{plane.etcd_url}/v3/maintenance/hash", json={}).raise_for_status()
        return Metrics(http("GET", f"{plane.etcd_url}/metrics").text).total("etcd_mvcc_db_total_size_in_use_in_bytes")

    for resource, payload_bytes in [("deployments.apps", 20), ("configmaps", 20_000), (BLOBS, 500), (BLOBS, 20_000)]:
        name = f"{resource.split('.')[0]}-{payload_bytes}"
        writer, before = plane.api.acting_as(name), etcd_bytes()
        for _ in range(versions):
            writer.apply(new_object(resource, namespace, name, text(payload_bytes)))
        estimate = wait_for_bumps(exporter, name, versions).total("hotloop_stored_bytes_total", controller=name)
        growth = etcd_bytes() - before

        print(f"| {resource} | {estimate / versions:.0f} | {growth / versions:.0f} | {growth / estimate:.2f} |")
        assert estimate / 3 < growth < estimate * 3
