"""Sends single requests, to the API's own origin or to a host that it redirects a download to."""

import urllib.request
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
import httpx

from handrail_core.errors import DeniedError
from handrail_core.http.trust import system_trust
from handrail_core.sandbox.network import NetworkPolicy, Zone, look_up, zone_of, zone_of_host

_TIMEOUT = httpx.Timeout(20, connect=5, pool=None)


class Connections:
    """A pool that is opened at first use, and trusts what the operating system trusts."""

    def __init__(self, origin: httpx.URL) -> None:
        self._origin = origin
        self._is_local = zone_of_host(origin.host) is Zone.LOOPBACK
        self._pool: httpx.AsyncClient | None = None

    def _shared_pool(self) -> httpx.AsyncClient:
        """Return the pool for the API's own origin, opening it at first use."""
        if self._pool is None:
            self._pool = self._new_pool()
        return self._pool

    def _new_pool(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(verify=system_trust(), trust_env=not self._is_local)

    async def aclose(self) -> None:
        """Close the open connections."""
        pool, self._pool = self._pool, None
        if pool:
            await pool.aclose()

    def is_home(self, url: httpx.URL) -> bool:
        """Return whether a URL is at the API's own origin."""
        return (url.scheme, url.netloc) == (self._origin.scheme, self._origin.netloc)

    @asynccontextmanager
    async def exchange(self, request: httpx.Request) -> AsyncIterator[httpx.Response]:
        """Send one request, and yield its response with the body still unread."""
        request.extensions["timeout"] = _TIMEOUT.as_dict()
        at_home = self.is_home(request.url)
        if not at_home:
            await self._pin_to_a_permitted_address(request)
        # Another host gets its own pool. It is reached by address, and hosts may share one.
        pool = self._shared_pool() if at_home else self._new_pool()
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
        """Check another host, and point the request at the address that was checked.

        The host must be public, or in the same network zone as the API itself.
        """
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
        """Return whether the proxy settings send this URL through a proxy."""
        proxies = {} if self._is_local else urllib.request.getproxies()
        named = url.scheme in proxies or "all" in proxies
        return named and not urllib.request.proxy_bypass(url.host)
