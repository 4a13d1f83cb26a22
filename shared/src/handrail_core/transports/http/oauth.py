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

# Never HMAC, with which a public key could sign; never `none`.
_ALGORITHMS = [kind + bits for kind in ("RS", "PS", "ES") for bits in ("256", "384", "512")]
_ALGORITHMS += ["EdDSA"]
CLOCK_SKEW = 5
KEYS_LIFETIME = 600
"""Seconds after which the keys are fetched again, and so the longest that a withdrawn one works."""
KEYS_GRACE = 3600
"""Seconds for which the last keys still serve while the issuer is down."""
FETCH_PAUSE = 5
"""Seconds between fetches, so that tokens with made-up key ids cannot flood the issuer."""


class Issuer:
    """An OAuth authorization server, as far as a resource server needs to know it."""

    def __init__(self, url: str, audience: str) -> None:
        self._url = _secure(url)
        self._audience = audience
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = self._tried_at = -math.inf
        self._fetching = anyio.Lock()

    async def verify(self, token: str) -> dict[str, Any] | None:
        """The claims of a token that is signed, unexpired and meant for us."""
        try:
            key_id = jwt.get_unverified_header(token).get("kid")
            if not (key := await self._key(key_id)):
                return None
            return jwt.decode(
                token,
                key.key,
                _ALGORITHMS,
                {"require": ["exp", "iss", "aud", "sub"]},
                audience=self._audience,
                issuer=self._url,
                leeway=CLOCK_SKEW,
            )
        except (jwt.PyJWTError, TypeError) as error:  # the latter for another key's algorithm
            logger.info("A token was refused: %s", error)
            return None

    async def _key(self, key_id: str | None) -> jwt.PyJWK | None:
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
        if time.monotonic() - self._tried_at < FETCH_PAUSE:
            return
        try:
            keys = (await _get(await self._keys_url())).checked().json()
            usable = jwt.PyJWKSet.from_dict(keys).keys
            self._keys = [key for key in usable if key.public_key_use in ("sig", None)]
            self._fetched_at = time.monotonic()
        except (HandrailError, jwt.PyJWTError) as error:
            logger.warning("The OAuth issuer's keys could not be fetched. %s", error)
        finally:
            self._tried_at = time.monotonic()

    async def _keys_url(self) -> str:
        """From the issuer's metadata: that of RFC 8414, or else that of OpenID Connect."""
        issuer = urlsplit(self._url.rstrip("/"))
        for path in (
            f"/.well-known/oauth-authorization-server{issuer.path}",
            f"{issuer.path}/.well-known/openid-configuration",
        ):
            reply = await _get(issuer._replace(path=path).geturl())
            match reply.json() if reply.ok else None:
                case {"issuer": self._url, "jwks_uri": str(url)}:
                    return _secure(url)
        raise UnavailableError(f"no metadata names exactly {self._url} as its issuer, with keys.")


async def _get(url: str) -> HttpResponse:
    headers = {"Accept": "application/json", "User-Agent": "handrail"}
    async with aclosing(HttpClient("The OAuth issuer", url, headers=headers)) as http:
        return await http.get(url)


def _secure(url: str) -> str:
    parts = urlsplit(url)
    is_local = parts.scheme == "http" and zone_of_host(parts.hostname or "") is Zone.LOOPBACK
    if parts.scheme != "https" and not is_local:
        raise InvalidInputError(f"{url!r} must be an https URL: keys are trusted by it.")
    return url
