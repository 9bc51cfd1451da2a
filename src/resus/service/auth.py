"""Who may call: the holder of the bearer token, or a CDS client with a signed JWT."""

import heapq
import hmac
import re
import time

import jwt

from resus.errors import InputError
from resus.service.faults import refusal
from resus.service.settings import Client, ServiceSettings

SHORTEST_TOKEN = 16
# CDS Hooks 2.0, "Trusting CDS Clients": neither `none` nor a symmetric algorithm.
ALGORITHMS = {
    "RSA": ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"],
    "EC": ["ES256", "ES384", "ES512"],
}
CLOCK_SKEW_S = 30
# Also bounds how long a used token must be remembered.
LONGEST_LIFE_S = 3600


class Gate:
    def __init__(self, token: str | None, settings: ServiceSettings) -> None:
        if token is not None and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", token):
            raise InputError(
                f"The token needs at least {SHORTEST_TOKEN} ASCII characters and no space. Make "
                'one with: python -c "import secrets; print(secrets.token_urlsafe())"'
            )
        self._token = token
        self._base_url = (settings.base_url or "").rstrip("/")
        self._keys = {
            (client.issuer, key.key_id): key
            for client in settings.clients
            for key in _public_keys(client)
        }
        self._used: set[tuple[str, str]] = set()
        self._expiries: list[tuple[float, tuple[str, str]]] = []

    @property
    def is_locked(self) -> bool:
        return bool(self._token or self._keys)

    def admit(self, authorization: str, path: str) -> None:
        scheme, _, given = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise refusal("Authorization", "Send the header `Authorization: Bearer TOKEN`.", 401)
        if self._token and hmac.compare_digest(given.strip().encode(), self._token.encode()):
            return
        if not self._keys:
            raise refusal("Authorization", "The token is wrong.", 401)
        try:
            self._verify(given.strip(), self._base_url + path)
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError) as error:
            why = error if isinstance(error, jwt.InvalidTokenError) else "It is malformed"
            raise refusal("Authorization", f"The token was refused. {why}.", 401) from None

    def _verify(self, token: str, audience: str) -> None:
        """Only a configured key counts. A `jku` or `jwk` in the header is never looked at."""
        issuer = jwt.decode(token, options={"verify_signature": False}).get("iss")
        key = self._keys.get((str(issuer), jwt.get_unverified_header(token).get("kid")))
        if key is None:
            raise jwt.InvalidTokenError("No key is configured for its `iss` and `kid`")
        claims = jwt.decode(
            token,
            key.key,
            algorithms=ALGORITHMS[str(key.key_type)],
            audience=audience,
            leeway=CLOCK_SKEW_S,
            options={"require": ["iss", "aud", "exp", "iat", "jti"]},
        )
        self._use_once((claims["iss"], claims["jti"]), float(claims["exp"]))

    def _use_once(self, name: tuple[str, str], expiry: float) -> None:
        now = time.time()
        if expiry > now + LONGEST_LIFE_S + CLOCK_SKEW_S:
            raise jwt.InvalidTokenError(f"Its `exp` is more than {LONGEST_LIFE_S} s away")
        while self._expiries and self._expiries[0][0] < now - CLOCK_SKEW_S - 1:
            self._used.remove(heapq.heappop(self._expiries)[1])
        if name in self._used:
            raise jwt.InvalidTokenError("Its `jti` has been used before")
        self._used.add(name)
        heapq.heappush(self._expiries, (expiry, name))


def _public_keys(client: Client) -> list[jwt.PyJWK]:
    try:
        keys = jwt.PyJWKSet.from_json(client.keys.read_text(encoding="utf-8-sig")).keys
    except OSError as error:
        raise InputError(f"Could not read {client.keys}: {error.strerror}.") from None
    except (jwt.PyJWTError, ValueError, AttributeError, TypeError, KeyError):
        raise InputError(
            f'{client.keys} is not a JWK Set. It should be {{"keys": [...]}}.'
        ) from None
    for key in keys:
        if key.key_type not in ALGORITHMS or not key.key_id or hasattr(key.key, "sign"):
            raise InputError(f"{client.keys}: give only public RSA or EC keys, each with a kid.")
    return keys
