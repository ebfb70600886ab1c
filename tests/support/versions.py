"""The other versions of real programs, which `tests/tools/install --full` installs beside the usual ones."""

import os
from pathlib import Path

import pytest

# Under KUBE_HOTLOOP_TOOLS. The first has Kubernetes 1.29 and Helm 3.
OLDEST = "oldest/bin"
PROMETHEUS_3 = "debian/prometheus-3/usr/bin"


def prefer(monkeypatch: pytest.MonkeyPatch, folder: str) -> None:
    """Puts them first on PATH until the test ends."""
    programs = Path(os.environ["KUBE_HOTLOOP_TOOLS"], folder)
    assert programs.is_dir(), f"there is no {programs}: run `tests/tools/install --full`"
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
