"""What every request must pass before a route sees it."""

import asyncio
import ipaddress
import logging
import re
import traceback
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from resus.service.auth import Gate
from resus.service.faults import RequestError, refusal

MAX_BODY_BYTES = 16 * 2**20
BODY_TIMEOUT_S = 30
# A load balancer has no token.
OPEN_PATHS = ("/health",)
_HOST = re.compile(r"(?:\[([^\]]*)\]|([^:]*))(?::\d+)?")
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
]


def is_loopback(host: str) -> bool:
    """No name is looked up, as whoever owns a name can point it anywhere."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@dataclass
class Guard:
    app: ASGIApp
    gate: Gate
    origins: tuple[str, ...]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            self._check_caller(Headers(scope=scope), scope["path"])
            return await self.app(scope, receive, send_with_headers)
        except RequestError as error:
            refused = error
        except ClientDisconnect:
            return None
        except Exception as error:
            # Its message could quote a patient, so only its type and place are logged.
            where = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger("resus").error("%s in the service:\n%s", type(error).__name__, where)
            refused = refusal("service", "The service is at fault. Nobody was scored.", 500)
        return await refused.response(scope["path"])(scope, receive, send_with_headers)

    def _check_caller(self, headers: Headers, path: str) -> None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self.gate.is_locked:
            # Any web page can reach loopback through a name of its own (DNS rebinding).
            named = _HOST.fullmatch(host)
            if not (named and is_loopback(named[1] or named[2] or "")):
                remedy = "Call 127.0.0.1 or localhost. Any other name needs authentication."
                raise refusal("Host", remedy, 421)
        if origin is not None and origin not in (
            f"http://{host}",
            f"https://{host}",
            *self.origins,
        ):
            raise refusal("Origin", "This page is not among `origins` in the config.", 403)
        if self.gate.is_locked and path not in OPEN_PATHS:
            self.gate.admit(headers.get("authorization", ""), path)


async def read_body(request: Request) -> bytes:
    """Counted as it arrives, since a chunked body states no length."""
    too_long = f"It is past the limit of {MAX_BODY_BYTES:,} bytes. Send less at a time."
    stated = request.headers.get("content-length", "")
    if stated.isdecimal() and int(stated) > MAX_BODY_BYTES:
        raise refusal("body", too_long, 413)
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise refusal("body", too_long, 413)
    except TimeoutError:
        raise refusal("body", f"It did not arrive within {BODY_TIMEOUT_S} s.", 408) from None
    return bytes(body)
