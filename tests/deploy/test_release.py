"""The release workflow, and the scripts that it runs."""

import hashlib
import tarfile
import tomllib

import pytest
import yaml
from support import REPOSITORY, run
from support.chart import helm, only, parse

CRATE = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())["package"]
TAG = f"v{CRATE['version']}"
WORKFLOW = REPOSITORY / ".github/workflows/release.yaml"
BINARIES = yaml.safe_load(WORKFLOW.read_text())["jobs"]["binaries"]
PLATFORMS = [row["platform"] for row in BINARIES["strategy"]["matrix"]["include"]]
HOME, IMAGE = "https://git.example/acme/loops", "registry.example/acme/loops"


def release(script, *arguments, **options):
    return run(REPOSITORY / "release" / script, *arguments, **options)


@pytest.fixture
def dist(tmp_path):
    """An archive for each platform of the workflow. Its program prints the platform."""
    for platform in PLATFORMS:
        (tmp_path / "program").write_text(f"#!/bin/sh\necho {platform}\n")
        release("archive", tmp_path / "program", TAG, platform, tmp_path / "dist")
    return tmp_path / "dist"


def test_the_workflow_is_valid_and_builds_with_the_crates_rust():
    run("actionlint", WORKFLOW)
    assert BINARIES["env"]["RUSTUP_TOOLCHAIN"] == CRATE["rust-version"]


def test_krew_is_led_to_the_program_for_each_platform(dist, tmp_path):
    release("assemble", TAG, HOME, IMAGE, dist)

    spec = yaml.safe_load((dist / "hotloop.yaml").read_text())["spec"]
    assert (spec["version"], spec["homepage"], len(spec["platforms"])) == (TAG, HOME, 4)
    for platform in spec["platforms"]:
        archive = dist / platform["uri"].removeprefix(f"{HOME}/releases/download/{TAG}/")
        assert hashlib.sha256(archive.read_bytes()).hexdigest() == platform["sha256"]
        with tarfile.open(archive) as content:
            assert "LICENSE" in content.getnames()
        run("tar", "-xf", archive, "-C", tmp_path)
        assert run(tmp_path / platform["bin"]).stdout == "{os}_{arch}\n".format(**platform["selector"]["matchLabels"])


def test_the_chart_names_the_released_image_and_every_file_has_a_checksum(dist):
    release("assemble", TAG, HOME, IMAGE, dist)

    manifests = parse(helm("template", dist / f"kube-hotloop-{CRATE['version']}.tgz").stdout)
    [container] = only(manifests, "Deployment")["spec"]["template"]["spec"]["containers"]
    assert container["image"] == f"{IMAGE}:{CRATE['version']}"
    checked = run("sha256sum", "--check", "checksums.txt", cwd=dist).stdout.splitlines()
    assert sorted(checked) == sorted(f"{file.name}: OK" for file in dist.iterdir() if file.name != "checksums.txt")


def test_a_wrong_tag_or_a_missing_archive_stops_the_release(dist):
    assert 'Cargo.toml needs the line: version = "99.0.0"' in release("check-tag", "v99.0.0", check=False).stderr
    next(dist.glob("*darwin_arm64*")).unlink()
    result = release("assemble", TAG, HOME, IMAGE, dist, check=False)
    assert result.returncode == 1 and "darwin_arm64" in result.stderr and not (dist / "checksums.txt").exists()
