"""Hours of made-up series, loaded into a real Prometheus: exact rates, and states that are slow to bring about."""

import json
import math
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from support import Prometheus, http, run

SCRAPE_SECONDS = 30
MINUTES = 60


class Hour:
    """Hours that are two days apart are too far for any query to see both."""

    def __init__(self, day: int) -> None:
        self.start = datetime(2025, 6, day, 12, tzinfo=UTC).timestamp()
        self.end = self.start + MINUTES * 60
        self.lines: list[str] = []

    def add(self, metric: str, labels: dict[str, str], value: Callable[[float], float], since: int, until: int) -> None:
        """`value` takes the seconds since the series began; `since` and `until` are minutes into the hour."""
        name = metric + "{" + ",".join(f"{key}={json.dumps(text)}" for key, text in labels.items() if text) + "}"
        for second in range(since * 60, until * 60 + 1, SCRAPE_SECONDS):
            self.lines.append(f"{name} {value(second - since * 60)} {self.start + second}")


class Target:
    """Something that Prometheus scraped from before the hour to the minute `until`."""

    def __init__(self, hour: Hour, until: int = MINUTES, **labels: str) -> None:
        self._hour, self._until, self._labels = hour, until, labels

    def scraped(self, labels: dict[str, str]) -> dict[str, str]:
        return self._labels | labels

    def gauge(self, metric: str, value: float, /, since: int = -5, until: int = MINUTES, **labels: str) -> None:
        self._hour.add(metric, self.scraped(labels), lambda _: value, since, min(until, self._until))

    def growing(self, metric: str, first: float, per_hour: float, /, **labels: str) -> None:
        self._hour.add(metric, self.scraped(labels), lambda seconds: first + per_hour * seconds / 3600, 0, self._until)

    def counter(self, metric: str, rate: float, /, since: int = -5, **labels: str) -> None:
        """The rate wavers, as real ones do, but for the last five minutes."""
        calm = (self._until - since - 5) * 60

        def count(seconds: float) -> float:
            return rate * (seconds + 9 * math.sin(min(seconds, calm) / 70 + rate * 40) + 9)

        self._hour.add(metric, self.scraped(labels), count, since, self._until)


class Replica(Target):
    """An exporter. Unless told otherwise, it watches three resources, reads Events and keeps up."""

    def __init__(
        self,
        hour: Hour,
        instance: str = "10.0.0.1:19409",
        sources: dict[str, int] | None = None,
        resources: dict[str, str] | None = None,
        lag: float = 0.02,
        coverage: str | None = None,
        overwrites_namespace: str = "",
        **options: Any,
    ) -> None:
        super().__init__(hour, job="kube-hotloop", instance=instance, **options)
        self._overwrites_namespace = overwrites_namespace
        self.gauge("hotloop_build_info", 1, version="1.2.3")
        self.gauge("hotloop_scrape_info", 1, namespace="")
        for state in ("full", "partial", "blind") if coverage else ():
            self.gauge("hotloop_coverage", int(state == coverage), state=state)
        for source, up in ({"watch": 1, "events": 1} | (sources or {})).items():
            self.gauge("hotloop_source_up", up, source=source)
            self.counter("hotloop_observations_total", up * len(source), source=source)
        for resource, reason in (dict.fromkeys(WATCHED, "ok") | (resources or {})).items():
            self.gauge("hotloop_resource_watch_up", int(reason == "ok"), resource=resource, reason=reason)
        self.gauge("hotloop_lag_seconds", lag)
        self.gauge("hotloop_queue_bytes", 0)
        self.gauge("hotloop_objects_tracked", 12_400)
        self.counter("hotloop_series_dropped_total", 0)
        self.gauge("process_start_time_seconds", hour.end - 7200)
        self.gauge("process_resident_memory_bytes", 48 * 2**20)
        self.gauge("process_open_fds", 90)
        self.counter("process_cpu_seconds_total", 0.02)

    def scraped(self, labels: dict[str, str]) -> dict[str, str]:
        if self._overwrites_namespace:
            labels = labels | {
                "namespace": self._overwrites_namespace,
                "exported_namespace": labels.get("namespace", ""),
            }
        return super().scraped(labels)

    def bumps(self, controller: str, resource: str, change: str, rate: float, since: int = -5) -> None:
        labels = {"controller": controller, "resource": resource, "change": change}
        self.counter("hotloop_resource_version_bumps_total", rate, since, **labels)

    def finding(
        self,
        kind: str,
        severity: int,
        at: tuple[str, str, str],
        culprits: list[str],
        victims: tuple[str, ...] = (),
        pattern: str = "",
        field: str = "",
        objects: int = 1,
        since: int = 20,
        until: int = MINUTES,
    ) -> None:
        """`at` is the resource, namespace and name. A party is "controller" or "controller/reconciler"."""
        resource, namespace, name = at
        span: dict[str, Any] = {"id": f"{kind}-{resource}-{name}", "since": since, "until": until}
        where: dict[str, Any] = {
            "controller": culprits[0].partition("/")[0],
            "resource": resource,
            "namespace": namespace,
            "name": name,
        }
        self.gauge("hotloop_finding_severity", severity, kind=kind, **(where | span))
        self.gauge("hotloop_finding_info", 1, pattern=pattern, field=field, **span)
        self.gauge("hotloop_finding_objects", objects, namespace=namespace, name=name or "first", **span)
        for role, parties in (("culprit", culprits), ("victim", victims)):
            for controller, _, reconciler in (party.partition("/") for party in parties):
                self.gauge("hotloop_finding_party", 1, role=role, controller=controller, reconciler=reconciler, **span)


WATCHED = ("deployments.apps", "leases.coordination.k8s.io", "pods")


def load(prometheus: Prometheus, *hours: Hour) -> None:
    home = prometheus.log_path.parent
    prometheus.stop()
    for hour in hours:
        (home / "hour.txt").write_text("\n".join([*hour.lines, "# EOF\n"]))
        run("promtool", "tsdb", "create-blocks-from", "openmetrics", home / "hour.txt", home / "data")
    prometheus.start()
    prometheus.wait_until(lambda: http("GET", f"{prometheus.url}/-/ready").ok, "Prometheus is ready again")
