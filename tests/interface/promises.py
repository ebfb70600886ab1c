"""Lists what users may depend on, one promise a line.

For a new release, put a recording and a config file in a folder of its own, and run in `tests`:

    python -m interface.promises interface/VERSION > interface/VERSION/promises.txt
"""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml
from support import REPOSITORY, Exporter, run_cli

ROUTES = ["/", "/metrics", "/healthz", "/readyz", "/api/v1/report", "/runbooks/ControllerHotLoop.md"]

# The parts of a flag's help that a script may rely on.
FLAG = re.compile(r"^ {2,6}(?:(-\w), )?(--[\w.-]+)(.*(?:\n {8,}.*)*)", re.MULTILINE)
CHOICES = re.compile(r"\[possible values: ([^]]*)\]")


def key_paths(value: object, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from key_paths(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from key_paths(item, f"{path}[]")


def commands() -> Iterator[str]:
    listed = run_cli("-h").stdout.split("Commands:\n")[1].split("\n\n")[0]
    for command in set(re.findall(r"^  (\w+)", listed, re.MULTILINE)) - {"help"}:
        yield f"command {command}"
        for short, long, text in FLAG.findall(run_cli(command, "-h", env={"COLUMNS": "1000"}).stdout):
            yield f"flag {command} {long}"
            if short:
                yield f"flag {command} {long} is also {short}"
            for choices in CHOICES.findall(text):
                yield from (f"flag {command} {long}={choice}" for choice in re.findall(r"\w+", choices))


def served() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, Exporter(Path(folder), ["demo"]) as demo:
        demo.wait_ready()
        yield from (f"route {route}" for route in ROUTES if demo.get(route).ok)
        if demo.get(f"/findings/{demo.findings()[0]['id']}").ok:
            yield "route /findings/ID"
        yield from (f"report {path}" for path in key_paths(demo.report()))
        for name, kind in re.findall(r"^# TYPE (hotloop_\w+) (\w+)", demo.metrics().text, re.MULTILINE):
            yield f"metric {name} is a {kind}"


def shipped_files() -> Iterator[str]:
    # Another test holds this page to the exporter's catalogue, which has metrics that the demo never shows.
    metrics = (REPOSITORY / "docs/metrics.md").read_text()
    for name, labels in re.findall(r"^\| `((?:hotloop|process)_\w+)` \|([^|]*)\|", metrics, re.MULTILINE):
        yield f"metric {name}"
        yield from (f"metric {name} has the label {label}" for label in re.findall(r"\w+", labels))
    for group in yaml.safe_load((REPOSITORY / "alerts/rules.yaml").read_text())["groups"]:
        yield from (f"alert {rule['alert']}" for rule in group["rules"] if "alert" in rule)
    for name in ("overview", "controller", "exporter"):
        yield f"dashboard {json.loads((REPOSITORY / f'dashboards/{name}.json').read_text())['uid']}"
    values = yaml.safe_load((REPOSITORY / "deploy/chart/values.yaml").read_text())
    yield from (f"value {path}" for path in key_paths(values))


def stored_files(release: Path) -> Iterator[str]:
    """What `analyze` makes of the release's recording, without its config file and with it."""
    recording = release / "recording.jsonl.gz"
    for label, flags in (("recording", []), ("configured", ["--config", str(release / "config.yaml")])):
        result = run_cli("analyze", recording, "-o", "json", *flags)
        report = json.loads(result.stdout)
        yield from (f"report {path}" for path in key_paths(report))
        yield f"{label} skips {report['coverage']['skipped_total']} and warns of {result.stderr!r}"
        yield f"{label} has {len(report['findings'])} findings"
        for finding in report["findings"]:
            culprits = " and ".join(sorted(culprit["controller"] for culprit in finding["culprits"]))
            yield f"{label} finds {finding['id']}: {finding['kind']} on {finding['object']['name']} by {culprits}"
        yield from (f"{label} counts {row['bumps']} bumps by {row['controller']}" for row in report["controllers"])

    for meaning, arguments in {
        "findings": [str(recording)],
        "findings with --fail-on": [str(recording), "--fail-on", "warning"],
        "a missing file": [str(release / "absent")],
        "an unknown flag": ["--unknown"],
    }.items():
        yield f"exit {run_cli('analyze', *arguments, check=False).returncode} for {meaning}"


def promises(release: Path) -> set[str]:
    return {*commands(), *served(), *shipped_files(), *stored_files(release.resolve())}


if __name__ == "__main__":
    print(*sorted(promises(Path(sys.argv[1]))), sep="\n")
