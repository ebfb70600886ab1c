"""Input past a limit is refused and counted, under a cap on memory and on processor time."""

import gzip
import json
import resource
import zipfile

import pytest
from support.saved import CONFLICTS, analyze, row, sample, skipped

MIB = 1 << 20
MEMORY_BYTES = 256 * MIB
PROCESSOR_SECONDS = 120


def analyze_capped(path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS, PROCESSOR_SECONDS))

    return analyze(path, preexec_fn=cap)


def with_tenth_line(folder, kind, *parts):
    """Gzipped part by part, so that a huge line need not be in memory here either."""
    lines = sample(kind).encode().splitlines(keepends=True)
    packed = {part: gzip.compress(part, 1) for part in set(parts)}
    path = folder / "cluster-capi-operator.gz"
    start, end = (gzip.compress(b"".join(some)) for some in (lines[:9], [b"\n", *lines[9:]]))
    path.write_bytes(start + b"".join(packed[part] for part in parts) + end)
    return path


def event_around(*value):
    """The parts of a recording's line whose object has this value."""
    metadata = {"name": "odd", "namespace": "shop", "uid": "1", "resourceVersion": "1"}
    time = json.loads(sample("watch").splitlines()[8])["time"]
    event = {"time": time, "resource": "configmaps", "type": "ADDED", "object": {"metadata": metadata, "data": "@"}}
    before, after = json.dumps(event).encode().split(b'"@"')
    return [before, *value, after]


def string(mebibytes):
    return [b'"', *[b"x" * MIB] * mebibytes, b'"']


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (string(15), None),
        (string(16), "too_large"),
        (string(300), "too_large"),
        ([b"[" * 50, b"]" * 50], None),
        ([b"[" * MIB, b"]" * MIB], "too_deep"),
        ([b'{"a":' * MIB, b"1", b"}" * MIB], "too_deep"),
    ],
    ids=["15 MiB", "16 MiB", "more than memory", "50 deep", "deep lists", "deep maps"],
)
def test_an_object_past_a_limit_is_skipped(tmp_path, value, reason):
    report = analyze_capped(with_tenth_line(tmp_path, "watch", *event_around(*value)))
    assert skipped(report) == ([(reason, "cluster-capi-operator.gz:10")] if reason else [])
    assert report["findings"]


@pytest.mark.parametrize("kind", ["audit", "log"])
@pytest.mark.parametrize("start", [b"", b'{"auditID":'], ids=["text", "json"])
def test_a_line_past_the_limit_is_skipped(tmp_path, kind, start):
    report = analyze_capped(with_tenth_line(tmp_path, kind, start, *string(40), b"}"))
    assert skipped(report) == [("too_large", "cluster-capi-operator.gz:10")]
    assert row(report)["conflicts"] == CONFLICTS


@pytest.mark.parametrize("kind", ["audit", "log"])
@pytest.mark.parametrize("opening", [b"[", b'{"auditID":', b"{},"], ids=["lists", "maps", "wide"])
def test_no_shape_of_an_entry_costs_the_others(tmp_path, kind, opening):
    start = b'{"auditID":"1","msg":"Reconciler error","responseStatus":{"details":{"causes":['
    report = analyze_capped(with_tenth_line(tmp_path, kind, start, opening * (12 * MIB // len(opening)), b"{}]}}}"))
    assert row(report)["conflicts"] == CONFLICTS


def test_a_file_that_unpacks_without_end_is_given_up(tmp_path):
    path = tmp_path / "audit.log.gz"
    endless = gzip.compress(b"x" * (64 * MIB)) * 16
    path.write_bytes(gzip.compress(gzip.compress(sample("audit").encode()) + endless * 50))
    report = analyze_capped(path)
    assert row(report)["conflicts"] == CONFLICTS
    assert {reason for reason, _ in skipped(report)} == {"too_large"}
    assert any("unpack it first" in hint for hint in report["coverage"]["hints"])


@pytest.mark.full
def test_a_zip_that_unpacks_without_end_is_given_up(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "logs.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("audit.log", sample("audit"))
        with archive.open("endless", "w", force_zip64=True) as file:
            for _ in range(2500):
                file.write(bytes(MIB))
    report = analyze_capped(path)
    assert row(report)["conflicts"] == CONFLICTS
    assert any("unpack it first" in hint for hint in report["coverage"]["hints"])


@pytest.mark.parametrize("export", [b'{"log":"x"}', b'["1772359200","x"]', b"{}"], ids=["records", "pairs", "empty"])
def test_no_shape_of_a_log_services_record_costs_the_others(tmp_path, export):
    items = (export + b",") * (4 * MIB // len(export))
    report = analyze_capped(with_tenth_line(tmp_path, "log", b'{"status":"ok","result":[', items, b"{}]}"))
    assert row(report)["conflicts"] == CONFLICTS


def test_many_damaged_lines_are_all_counted_and_the_first_are_named(tmp_path):
    report = analyze_capped(with_tenth_line(tmp_path, "audit", b"damage\n" * 50_000))
    assert report["coverage"]["skipped_total"] == 50_000
    assert len(skipped(report)) < 30
