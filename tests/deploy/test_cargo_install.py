"""Installed by cargo, and with its source gone, the binary has all that it needs."""

import os
import shutil
from pathlib import Path

import pytest
from support import REPOSITORY, Exporter, objects, run

pytestmark = [pytest.mark.full, pytest.mark.xdist_group("cargo-install"), pytest.mark.timeout(1800)]

CRATES_IO_BYTES = 10_000_000


@pytest.fixture
def source(tmp_path):
    """The working tree as a repository of its own."""
    source = tmp_path / f"hotloop-install-test-{os.getpid()}"
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").stdout.split("\0"):
        if (REPOSITORY / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, source / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgSign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "The working tree"]):
        run(*git, *arguments, cwd=source)
    return source


def install(tmp_path, *origin):
    # The dependencies come from the checkout's own build. A setting of its own keeps this crate's artifacts apart.
    shared = {"CARGO_BUILD_BUILD_DIR": os.environ.get("CARGO_TARGET_DIR", str(REPOSITORY / "target"))}
    apart = [f"--config=profile.dev.package.kube-hotloop.{key}" for key in ("codegen-units=15", "incremental=false")]
    places = ["--root", tmp_path / "installed", "--target-dir", tmp_path / "target"]
    run("cargo", "install", "--locked", "--debug", *apart, *places, *origin, env=shared, cwd=tmp_path, timeout=1500)


def from_git(source, tmp_path):
    # The repository also holds the fuzz and benchmark packages, so cargo needs the name.
    install(tmp_path, "--git", source.as_uri(), "kube-hotloop")
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    return list(cargo_home.glob(f"git/*/{source.name}-*"))


def from_the_package(source, tmp_path):
    run("cargo", "package", "--locked", "--no-verify", "--target-dir", tmp_path / "target", cwd=source)
    [crate] = tmp_path.glob("target/package/*.crate")
    assert crate.stat().st_size < CRATES_IO_BYTES
    # With the package's own file times, cargo would take an earlier run's build for fresh.
    run("tar", "-xmf", crate, cwd=tmp_path)
    install(tmp_path, "--path", tmp_path / crate.stem)
    return [tmp_path / crate.stem]


@pytest.mark.parametrize("route", [from_git, from_the_package])
def test_the_installed_binary_runs_the_demo_and_serves(route, source, tmp_path, monkeypatch, api, namespace, serve):
    for folder in [*route(source, tmp_path), source]:
        shutil.rmtree(folder)
    monkeypatch.setenv("KUBE_HOTLOOP_BIN", str(tmp_path / "installed/bin/kube-hotloop"))
    monkeypatch.chdir(tmp_path)

    with Exporter(tmp_path, ["demo"]) as demo:
        demo.wait_ready()
        assert len(demo.warnings(active=True)) == 7

    api.create(objects.config_map(namespace, "settings"))
    exporter = serve("-n", namespace)
    assert exporter.metrics().total("hotloop_objects_tracked") > 0
    assert exporter.get("/").ok and exporter.get("/assets/page.css").ok
    for runbook in (REPOSITORY / "docs/runbooks").glob("*.md"):
        assert f"<h1>{runbook.stem}</h1>" in exporter.get(f"/runbooks/{runbook.name}").text
