"""The network between the exporter and an API server, which a test can cut or silence."""

import asyncio
import threading
from collections.abc import Callable
from typing import Self
from urllib.parse import urlsplit

from .process import free_port

CHUNK_BYTES = 1 << 16


class Relay:
    """Passes TCP on loopback from `url` to `target`, untouched. `accepted` counts the connections."""

    def __init__(self, target: str) -> None:
        self._target_port, port = urlsplit(target).port, free_port()
        self.url = f"https://127.0.0.1:{port}"
        self.accepted = 0
        self._refusing = self._silent = False
        self._ends: set[asyncio.StreamWriter] = set()
        self._dead: set[asyncio.StreamWriter] = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        # On its own thread from the start, since a browser's event loop may be running on this one.
        listening = asyncio.start_server(self._connect, "127.0.0.1", port)
        self._server = asyncio.run_coroutine_threadsafe(listening, self._loop).result()

    def cut(self) -> None:
        """Resets the open connections."""

        def abort_all() -> None:
            for end in self._ends:
                end.transport.abort()

        self._between_reads(abort_all)

    def forget(self) -> None:
        """The open connections go silent for good, as when a NAT forgets them. New ones work."""
        self._between_reads(lambda: self._dead.update(self._ends))

    def refuse(self) -> None:
        """Resets the open connections, and new ones too until `mend`."""
        self._refusing = True
        self.cut()

    def silence(self) -> None:
        """The open connections go silent for good, and so do new ones until `mend`."""
        self._silent = True
        self.forget()

    def mend(self) -> None:
        self._refusing = self._silent = False

    def _between_reads(self, action: Callable[[], object]) -> None:
        async def act() -> None:
            action()

        asyncio.run_coroutine_threadsafe(act(), self._loop).result()

    async def _connect(self, from_client: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        self.accepted += 1
        try:
            from_server, server = await asyncio.open_connection("127.0.0.1", self._target_port)
        except OSError:
            return client.transport.abort()
        self._ends |= {client, server}
        if self._silent:
            self._dead |= {client, server}
        if not self._refusing:
            await asyncio.gather(self._copy(from_client, server), self._copy(from_server, client))
        if client not in self._dead:
            self._ends -= {client, server}
            client.close()
            server.close()

    async def _copy(self, source: asyncio.StreamReader, end: asyncio.StreamWriter) -> None:
        try:
            while chunk := await source.read(CHUNK_BYTES):
                if end not in self._dead:
                    end.write(chunk)
                    await end.drain()
        except OSError:
            pass
        if end not in self._dead:
            end.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        async def drain() -> None:
            self._server.close()
            await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

        self.refuse()
        asyncio.run_coroutine_threadsafe(drain(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
