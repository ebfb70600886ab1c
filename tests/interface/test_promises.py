"""Everything that a release promised still holds, and the files that it wrote or read still open."""

from pathlib import Path

import pytest
from interface.promises import promises

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/promises.txt"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_no_promise_is_broken(release):
    promised = (release / "promises.txt").read_text().splitlines()
    present = promises(release)
    assert [promise for promise in promised if promise not in present] == []
