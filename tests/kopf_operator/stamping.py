"""A handler that triggers itself: to kopf, a changed annotation is an update."""

import time
from datetime import UTC, datetime

import kopf

WORK_SECONDS = 0.3


@kopf.on.update("kopf.example", "caches")
def stamp(patch: kopf.Patch, **_: object) -> None:
    time.sleep(WORK_SECONDS)
    patch.metadata.annotations["synced-at"] = datetime.now(UTC).isoformat()
