"""A handler that triggers itself: to kopf, a changed annotation is an update."""

from datetime import UTC, datetime

import kopf


@kopf.on.update("kopf.example", "caches")
def stamp(patch: kopf.Patch, **_: object) -> None:
    patch.metadata.annotations["synced-at"] = datetime.now(UTC).isoformat()
