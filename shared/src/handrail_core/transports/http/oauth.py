"""Checks JWT access tokens against their issuer's published keys."""

import logging
import math
import time
from contextlib import aclosing
from typing import Any
from urllib.parse import urlsplit

import anyio
import jwt

from handrail_core.errors import HandrailError, InvalidInputError, UnavailableError
from handrail_core.http import HttpClient, HttpResponse
from handrail_core.sandbox.network import Zone, zone_of_host

logger = logging.getLogger(__name__)

# HMAC is left out, because with it anyone could sign a token using the public key.
_ALGORITHMS = [
    *("RS256", "RS384", "RS512"),
    *("PS256", "PS384", "PS512"),
    *("ES256", "ES384", "ES512"),
    "EdDSA",
]
CLOCK_SKEW = 5
KEYS_LIFETIME = 600
"""Seconds after which the keys are fetched again, and so the longest that a withdrawn one works."""
KEYS_GRACE = 3600
"""Seconds for which the last keys still serve while the issuer is down."""
FETCH_PAUSE = 5
"""Seconds between fetches, so that tokens with made-up key ids cannot flood the issuer."""


class Issuer:
    """An OAuth authorization server, as far as a resource server needs to know it."""

    def __init__(self, url: str, audiences: list[str]) -> None:
        self._url = _require_https(url)
        self._audiences = audiences
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = self._tried_at = -math.inf
        self._fetching = anyio.Lock()

    async def verify(self, token: str) -> dict[str, Any] | None:
        """Return the claims of a token that is signed, unexpired and meant for us, or else None."""
        try:
            key_id = jwt.get_unverified_header(token).get("kid")
            if not (key := await self._key(key_id)):
                return None
            return jwt.decode(
                token,
                key.key,
                _ALGORITHMS,
                {"require": ["exp", "iss", "aud", "sub"]},
                audience=self._audiences,
                issuer=self._url,
                leeway=CLOCK_SKEW,
            )
        except (jwt.PyJWTError, TypeError) as error:  # TypeError: the key is of another kind
            logger.info("A token was refused: %s", error)
            return None

    async def _key(self, key_id: str | None) -> jwt.PyJWK | None:
        """Return the issuer's key with this id, fetching the keys again if it is unknown or old."""

        def known() -> jwt.PyJWK | None:
            return next((key for key in self._keys if key_id in (key.key_id, None)), None)

        # While one request waits for an issuer that may be down, the others use the keys at hand.
        lifetime = KEYS_GRACE if self._fetching.locked() else KEYS_LIFETIME
        if not known() or time.monotonic() - self._fetched_at > lifetime:
            async with self._fetching:
                await self._refresh()
        if time.monotonic() - self._fetched_at > KEYS_GRACE:
            raise UnavailableError(f"there are no recent keys from {self._url}.")
        return known()

    async def _refresh(self) -> None:
        """Fetch the keys, unless that was just tried. On failure the old keys stay."""
        if time.monotonic() - self._tried_at < FETCH_PAUSE:
            return
        try:
            response = await _get(await self._keys_url())
            usable = jwt.PyJWKSet.from_dict(response.checked().json()).keys
            self._keys = [key for key in usable if key.public_key_use in ("sig", None)]
            self._fetched_at = time.monotonic()
        except (HandrailError, jwt.PyJWTError) as error:
            logger.warning("The OAuth issuer's keys could not be fetched. %s", error)
        finally:
            self._tried_at = time.monotonic()

    async def _keys_url(self) -> str:
        """Find the keys' URL in the issuer's metadata: that of RFC 8414, or of OpenID Connect."""
        issuer = urlsplit(self._url.rstrip("/"))
        for path in (
            f"/.well-known/oauth-authorization-server{issuer.path}",
            f"{issuer.path}/.well-known/openid-configuration",
        ):
            reply = await _get(issuer._replace(path=path).geturl())
            match reply.json() if reply.ok else None:
                case {"issuer": self._url, "jwks_uri": str(url)}:
                    return _require_https(url)
        raise UnavailableError(f"no metadata names exactly {self._url} as its issuer, with keys.")


async def _get(url: str) -> HttpResponse:
    headers = {"Accept": "application/json", "User-Agent": "handrail"}
    async with aclosing(HttpClient("The OAuth issuer", url, headers=headers)) as http:
        return await http.get(url)


def _require_https(url: str) -> str:
    """Return `url` if it is https or on loopback, and refuse it otherwise."""
    parts = urlsplit(url)
    is_local = parts.scheme == "http" and zone_of_host(parts.hostname or "") is Zone.LOOPBACK
    if parts.scheme != "https" and not is_local:
        raise InvalidInputError(
            f"{url!r} must be an https URL: the keys that it serves are trusted."
        )
    return url
