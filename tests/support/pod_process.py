"""A real program that stands for a Pod's container."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from .api import Object
from .container_logs import ContainerLog
from .process import Argument, Process
from .waiting import Repeat


class PodProcess(Process):
    """What it prints becomes the Pod's log."""

    def __init__(
        self,
        command: Sequence[Argument],
        pod: Object,
        log_path: Path,
        pod_log: ContainerLog,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.pod, self._pod_log, self._bytes_forwarded = pod, pod_log, 0
        super().__init__(command, log_path, env)
        self._forwarding = Repeat(0.2, self._forward_log)

    def _forward_log(self) -> None:
        with self.log_path.open("rb") as log:
            log.seek(self._bytes_forwarded)
            whole_lines = b"".join(line for line in log if line.endswith(b"\n"))
        if whole_lines:
            self._bytes_forwarded += len(whole_lines)
            self._pod_log.write(whole_lines.decode())

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._forwarding.stop()
