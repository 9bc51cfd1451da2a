"""Listening for requests."""

import gc
import logging
import socket
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from resus.errors import InputError
from resus.service.auth import Gate
from resus.service.guard import is_loopback
from resus.service.settings import Tls

MAX_CONNECTIONS = 1000
# Longer than a load balancer's usual minute, so that it never sends on a connection as we close it.
IDLE_CONNECTION_S = 75
SHUTDOWN_WAIT_S = 5


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn would raise the signal again at the end, and a supervisor would see a failure."""
        self.force_exit, self.should_exit = self.should_exit, True


def check_exposure(host: str, gate: Gate, tls: Tls | None) -> None:
    if is_loopback(host):
        return
    if not gate.is_locked:
        raise InputError(
            f'--host "{host}" can be reached from other machines, so it needs authentication. Put '
            "a token in RESUS_TOKEN or in --token-file, or name CDS clients in --config."
        )
    if tls is None:
        logging.getLogger("resus").warning(
            "Requests and tokens are not encrypted. Set [tls] in --config, or keep this address "
            "behind a proxy that encrypts them."
        )


def run(app: ASGIApp, host: str, port: int, tls: Tls | None) -> None:
    """Until the process is interrupted or terminated."""
    config = uvicorn.Config(
        app,
        # A request's path and query could hold a patient's values.
        access_log=False,
        log_config=None,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_keep_alive=IDLE_CONNECTION_S,
        timeout_graceful_shutdown=SHUTDOWN_WAIT_S,
        ssl_certfile=tls.certificate if tls else None,
        ssl_keyfile=tls.key if tls else None,
    )
    try:
        config.load()
    except OSError as error:
        raise InputError(f"[tls] needs a certificate and its key as PEM files: {error}.") from None
    with _listen(host, port) as listener:
        address, bound = listener.getsockname()[:2]
        name = f"[{address}]" if ":" in address else address
        logging.getLogger("resus").info(f"Serving on http{'s' if tls else ''}://{name}:{bound}")
        # Otherwise a full collection walks every loaded module, and holds up a request as long.
        gc.freeze()
        _Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    address = "127.0.0.1" if host.lower() == "localhost" else host
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family, backlog=MAX_CONNECTIONS)
    except (OSError, OverflowError, TypeError) as error:
        raise InputError(
            f"Could not listen on {host}, port {port}: {error}. Choose another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
