"""Single exchanges: with the API's own origin, or with a host that it sends a download to."""

import ssl
import urllib.request
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property

import anyio
import httpx
import truststore

from handrail_core.errors import DeniedError
from handrail_core.sandbox.network import NetworkPolicy, Zone, look_up, zone_of, zone_of_host

_TIMEOUT = httpx.Timeout(20, connect=5, pool=None)


class Connections:
    """A pool that is opened at first use, and trusts what the operating system trusts."""

    def __init__(self, origin: httpx.URL) -> None:
        self._origin = origin
        self._is_local = zone_of_host(origin.host) is Zone.LOOPBACK

    @cached_property
    def _pool(self) -> httpx.AsyncClient:
        return self._new_pool()

    def _new_pool(self) -> httpx.AsyncClient:
        trust = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return httpx.AsyncClient(verify=trust, trust_env=not self._is_local)

    async def aclose(self) -> None:
        if pool := self.__dict__.pop("_pool", None):
            await pool.aclose()

    def is_home(self, url: httpx.URL) -> bool:
        return (url.scheme, url.netloc) == (self._origin.scheme, self._origin.netloc)

    @asynccontextmanager
    async def exchange(self, request: httpx.Request) -> AsyncIterator[httpx.Response]:
        """Send one request, and lend its response with the body unread."""
        request.extensions["timeout"] = _TIMEOUT.as_dict()
        at_home = self.is_home(request.url)
        if not at_home:
            await self._pin_to_a_permitted_address(request)
        # Elsewhere the pool is its own: keyed by address, a shared one would mix hosts up.
        pool = self._pool if at_home else self._new_pool()
        response = None
        try:
            response = await pool.send(request, stream=True)
            yield response
        finally:
            with anyio.CancelScope(shield=True):
                if response:
                    await response.aclose()
                if not at_home:
                    await pool.aclose()

    async def _pin_to_a_permitted_address(self, request: httpx.Request) -> None:
        """Another host must be public, or no nearer to us than the API itself is."""
        url = request.url
        if url.scheme not in ("https", self._origin.scheme):
            raise DeniedError(f"a redirect to {url.scheme}://{url.host} would drop encryption.")
        port = url.port or (443 if url.scheme == "https" else 80)
        if self._is_proxied(url):  # the proxy resolves the name, and we may not be able to
            NetworkPolicy().check_name(url.host, port)
            return
        home = [] if self._is_proxied(self._origin) else await look_up(self._origin.host, 443)
        policy = NetworkPolicy(zones=frozenset({Zone.PUBLIC, *map(zone_of, home)}))
        addresses = await policy.resolve(url.host, port)
        request.url = url.copy_with(host=str(addresses[0]))
        request.extensions["sni_hostname"] = url.host

    def _is_proxied(self, url: httpx.URL) -> bool:
        proxies = {} if self._is_local else urllib.request.getproxies()
        named = url.scheme in proxies or "all" in proxies
        return named and not urllib.request.proxy_bypass(url.host)
