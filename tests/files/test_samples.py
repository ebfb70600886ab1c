"""Small files of the kinds that people attach to a bug report. Each folder in `samples` says what is true of it."""

import json
from pathlib import Path

import pytest
from support.saved import analyze, skipped

SAMPLES = sorted((Path(__file__).parent / "samples").iterdir())


@pytest.mark.parametrize("folder", SAMPLES, ids=lambda folder: folder.name)
def test_a_sample_gives_its_true_counts_names_and_findings(folder):
    expected = json.loads((folder / "expect.json").read_text())
    report = analyze(*(folder / name for name in expected["inputs"]))
    rows = report["controllers"]

    assert skipped(report) == []
    for count in ("conflicts", "reconcile_errors", "bumps"):
        if expected[count] is not None:
            assert sum(row[count] or 0 for row in rows) == expected[count], count
    for names in expected["controllers"]:
        assert {row["controller"] for row in rows} & set(names.split("|"))
    assert set(expected["findings"]) <= {finding["kind"] for finding in report["findings"]}
    if not expected["findings"]:
        assert [finding for finding in report["findings"] if finding["severity"] != "info"] == []
