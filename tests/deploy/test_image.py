"""The Dockerfile: its final stage is built, and runs as the chart's Pod would."""

import json
import re
import tomllib
from urllib.parse import urlsplit

import pytest
from support import REPOSITORY, Process, eventually, free_port, http, objects, run
from support.chart import Release, admitted_pod, files_of, token_of
from support.exporter import binary

DOCKERFILE = (REPOSITORY / "Dockerfile").read_text()


def test_the_builder_has_the_rust_that_the_crate_asks_for():
    crate = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())
    assert f"/rust:{crate['package']['rust-version']}-" in DOCKERFILE


def test_the_user_is_a_number_and_not_root():
    """The chart sets runAsNonRoot and no user, and a kubelet then refuses an image whose user is a name."""
    assert re.search(r"^USER [1-9]\d*:\d+$", DOCKERFILE, re.MULTILINE)


@pytest.fixture
def bundle(tmp_path):
    """The image, unpacked for runc. The binary under test stands in for the build stage, which needs a base image."""
    run(REPOSITORY / "release/image-root", binary(), tmp_path / "build/image")
    (tmp_path / "context").mkdir()
    final_stage = DOCKERFILE[DOCKERFILE.index("FROM scratch") :]
    (tmp_path / "context/Dockerfile").write_text(final_stage)
    buildah = ["buildah", "--storage-driver=vfs", f"--root={tmp_path}/storage", f"--runroot={tmp_path}/run"]
    stage = f"--build-context=build={tmp_path}/build"
    run(*buildah, "build", "--pull-never", "--isolation=chroot", stage, "--tag=kube-hotloop", tmp_path / "context")
    run(*buildah, "push", "--compression-level=1", "kube-hotloop", f"oci:{tmp_path}/layout:test")
    run("umoci", "unpack", f"--image={tmp_path}/layout:test", tmp_path / "bundle")
    return tmp_path / "bundle"


def configure(bundle, cluster, pod, address):
    """Gives the container what a kubelet would. It shares our network, so it must listen on loopback."""
    [container] = pod["spec"]["containers"]
    security = pod["spec"]["securityContext"] | container["securityContext"]
    config = json.loads((bundle / "config.json").read_text())
    process = config["process"]
    assert security["runAsNonRoot"] and "runAsUser" not in security and process["user"]["uid"] == 65532
    assert security["capabilities"] == {"drop": ["ALL"]}

    arguments = [argument.replace("=:19409", f"={address}") for argument in container["args"]]
    assert arguments != container["args"]
    process["args"] = [process["args"][0], *arguments]
    process["env"] += ["KUBERNETES_SERVICE_HOST=127.0.0.1", f"KUBERNETES_SERVICE_PORT={urlsplit(cluster.url).port}"]
    process |= {"terminal": False, "capabilities": {}, "noNewPrivileges": not security["allowPrivilegeEscalation"]}
    config["root"]["readonly"] = security["readOnlyRootFilesystem"]
    config["linux"]["namespaces"] = [it for it in config["linux"]["namespaces"] if it["type"] != "network"]

    namespace = pod["metadata"]["namespace"]
    account = {"token": token_of(cluster, pod), "ca.crt": cluster.ca.read_text(), "namespace": namespace}
    volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
    for mount in container["volumeMounts"]:
        volume, folder = volumes[mount["name"]], bundle / "volumes" / mount["name"]
        folder.mkdir(parents=True)
        folder.chmod(0o755)
        for name, text in (account if "projected" in volume else files_of(cluster, namespace, volume)).items():
            (folder / name).write_text(text)
            (folder / name).chmod(0o644)
        config["mounts"].append(
            {"destination": mount["mountPath"], "source": str(folder), "type": "bind", "options": ["bind", "ro"]}
        )
    (bundle / "config.json").write_text(json.dumps(config))


@pytest.mark.full
def test_the_image_runs_as_the_admitted_pod_and_finds_a_loop(cluster, api, namespace, bundle, cleanup, repeat):
    settings = api.create(objects.config_map(namespace, "settings", checked="never"))
    release = cleanup.enter_context(Release(cluster))
    release.install({"watchNamespace": namespace})
    address = f"127.0.0.1:{free_port()}"
    configure(bundle, cluster, admitted_pod(cluster, release.namespace), address)

    runc = ["runc", f"--root={bundle}/state"]
    cleanup.callback(run, *runc, "delete", "--force", namespace, check=False)
    container = cleanup.enter_context(Process([*runc, "run", f"--bundle={bundle}", namespace], bundle / "log"))
    container.wait_until(lambda: http("GET", f"http://{address}/readyz").ok, "the container is ready")
    writer = api.acting_as("image-clock")
    repeat(0.2, lambda: writer.patch(settings, {"data": {"checked": objects.now(precise=True)}}))

    def warnings():
        findings = http("GET", f"http://{address}/api/v1/report").json()["findings"]
        return [(it["kind"], it["controller"]) for it in findings if it["severity"] != "info"]

    assert eventually(warnings, "a finding", timeout=240, interval=1) == [("hot_loop", "image-clock")]
    # As process 1 it gets no signal that it does not handle.
    assert container.stop() == 0
