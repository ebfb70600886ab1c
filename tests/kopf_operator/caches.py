"""A healthy operator on kopf: it reacts to a Cache's spec, and checks on it with a timer."""

from datetime import UTC, datetime

import kopf

CHECK_SECONDS = 30


@kopf.on.create("kopf.example", "caches")
@kopf.on.update("kopf.example", "caches", field="spec")
def provision(spec: kopf.Spec, **_: object) -> dict[str, int]:
    """kopf stores what a handler returns in the status."""
    return {"size": spec["size"]}


@kopf.timer("kopf.example", "caches", interval=CHECK_SECONDS)
def check(**_: object) -> dict[str, str]:
    return {"at": datetime.now(UTC).isoformat()}
