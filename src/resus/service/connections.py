"""Accepting connections, so that clients who send or read nothing cannot shut others out.

uvicorn alone times only the wait between two requests, sees no connection before its TLS
handshake ends, and keeps headers of any size.
"""

import asyncio
import json
import socket
import sys
from contextlib import suppress
from typing import Any

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_CONNECTIONS = 1000
# Of a request's first line and headers together, and of the trailers of a chunked body.
MAX_HEADER_BYTES = 64 * 1024
# For a new connection to start a request, and for a request's headers to arrive.
HEADERS_TIMEOUT_S = 10
# For an answer to be read, and the next request to start. It is longer than a load balancer's usual
# minute, so that one never sends on a connection as we close it.
IDLE_CONNECTION_S = 75
# Of the limit on open files, these are left for the log, the event loop and connections that are
# being closed.
_SPARE_FILES = 100
_CLOSING_AT_ONCE = 16


def capacity() -> int:
    if sys.platform == "win32":
        return MAX_CONNECTIONS
    import resource

    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if files == resource.RLIM_INFINITY:
        return MAX_CONNECTIONS
    return min(MAX_CONNECTIONS, max(files - _SPARE_FILES, files // 4))


class Connections:
    """When they are too many, the one that has kept us waiting longest makes room for a new one."""

    def __init__(self, server: uvicorn.Server) -> None:
        self._server, self._capacity = server, capacity()
        # In the order in which they last made progress.
        self._deadlines: dict[_Connection, asyncio.Timeout] = {}
        self._files = asyncio.Semaphore(self._capacity + _CLOSING_AT_ONCE)
        self._tasks: set[asyncio.Task[None]] = set()

    async def accept(self, listener: socket.socket) -> None:
        """Until it is cancelled."""
        listener.setblocking(False)
        while True:
            await self._files.acquire()
            try:
                client = await _next_client(listener)
            except OSError:
                # The client has gone already, or the whole machine is out of files.
                self._files.release()
                await asyncio.sleep(0.01)
                continue
            task = asyncio.create_task(self._serve(client))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    def allow(self, connection: "_Connection", seconds: float) -> None:
        """That long for its next step, unless it is being closed already."""
        deadline = self._deadlines.pop(connection, None)
        if deadline is not None and not deadline.expired():
            deadline.reschedule(asyncio.get_running_loop().time() + seconds)
            if seconds:
                self._deadlines[connection] = deadline

    async def _serve(self, client: socket.socket) -> None:
        config, loop = self._server.config, asyncio.get_running_loop()
        if len(self._deadlines) >= self._capacity:
            self.allow(next(iter(self._deadlines)), 0)
        connection = _Connection(self, config, self._server.server_state, {})
        try:
            with suppress(OSError):
                async with asyncio.timeout(HEADERS_TIMEOUT_S) as self._deadlines[connection]:
                    await loop.connect_accepted_socket(lambda: connection, client, ssl=config.ssl)
                    await connection.is_closed.wait()
        finally:
            self._deadlines.pop(connection, None)
            # Closing the transport would wait for an unread answer to be sent.
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
            if connection.transport is not None and not connection.is_closed.is_set():
                connection.transport.abort()
            self._files.release()


async def _next_client(listener: socket.socket) -> socket.socket:
    """Without waiting for the loop's next turn, which under load would admit one for each batch."""
    try:
        return listener.accept()[0]
    except BlockingIOError:
        return (await asyncio.get_running_loop().sock_accept(listener))[0]


class _Connection(HttpToolsProtocol):
    """A byte is no progress, or a client could hold on by sending one now and then."""

    def __init__(self, connections: Connections, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._all, self.is_closed = connections, asyncio.Event()
        # The bytes that may yet come before the headers end, or the body goes on.
        self._room = MAX_HEADER_BYTES

    def data_received(self, data: bytes) -> None:
        while data and not self.transport.is_closing():
            allowed, data = data[: self._room], data[self._room :]
            self._room -= len(allowed)
            super().data_received(allowed)
            if not self._room:
                self._refuse_headers()

    def _refuse_headers(self) -> None:
        """An answer that is under way must not have another written into it."""
        if self.cycle is None or self.cycle.response_complete:
            remedy = f"Send at most {MAX_HEADER_BYTES // 1024} KiB of headers, the URL included."
            body = json.dumps({"detail": [{"field": "headers", "message": remedy}]})
            self.transport.write(
                "HTTP/1.1 431 Request Header Fields Too Large\r\n"
                "connection: close\r\ncontent-type: application/json\r\n"
                f"content-length: {len(body)}\r\n\r\n{body}".encode()
            )
        self.transport.close()

    def on_message_begin(self) -> None:
        self._all.allow(self, HEADERS_TIMEOUT_S)
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._all.allow(self, IDLE_CONNECTION_S)
        self._room = MAX_HEADER_BYTES
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._room = MAX_HEADER_BYTES
        super().on_body(body)

    def on_response_complete(self) -> None:
        self._all.allow(self, IDLE_CONNECTION_S)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.is_closed.set()
