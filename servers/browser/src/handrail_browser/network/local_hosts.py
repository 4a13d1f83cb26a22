"""Knows which hosts count as local: those that the model may open, and public pages may not."""

import functools
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from handrail_browser.network.boundary import Origin
from handrail_core import HandrailError
from handrail_core.sandbox import network
from handrail_core.sandbox.network import Address, NetworkPolicy, Zone, ZoneError

HOSTS_FILE = Path(
    os.path.expandvars(r"%SYSTEMROOT%\System32\drivers\etc\hosts")
    if os.name == "nt"
    else "/etc/hosts"
)


class LocalHosts:
    """Loopback, the developer's own names for it, and the hosts that the user has allowed."""

    def __init__(self, policy: NetworkPolicy) -> None:
        """`policy` is the one for local pages, in which loopback is open."""
        self._policy = policy
        self._addresses_by_name: dict[str, list[Address]] = {}
        """A name keeps the addresses by which it was found to be local."""

    async def is_local(self, origin: Origin | None) -> bool:
        """Return whether an origin's host is local."""
        if origin is None:
            return False
        host = origin.host
        if host in self._addresses_by_name or network.zone_of_host(host) is Zone.LOOPBACK:
            return True
        if is_development_name(host):
            with suppress(HandrailError):
                addresses = await self._policy.resolve(*origin)
                if all(address.is_loopback for address in addresses):
                    self._addresses_by_name[host] = addresses
        return host in self._addresses_by_name

    async def resolve(self, origin: Origin) -> list[Address]:
        """Return the addresses of a local origin. Raise if an origin list closes it."""
        addresses = self._addresses_by_name.get(origin.host)
        if addresses is None:
            return await self._policy.resolve(*origin)
        self._with_private_ranges().check_addresses(*origin, addresses)
        return addresses

    def is_known(self, host: str) -> bool:
        """Return whether a host has been found to be local, or has been allowed."""
        return host in self._addresses_by_name

    async def zone_to_ask_about(self, origin: Origin, public_policy: NetworkPolicy) -> Zone | None:
        """Return an origin's zone if it is closed, and if the user's consent would open it."""
        if await self.is_local(origin):
            return None
        with suppress(HandrailError):
            try:
                await public_policy.resolve(*origin)
            except ZoneError as closed:
                await self._with_private_ranges().resolve(*origin)
                return closed.zone
        return None

    async def allow(self, origin: Origin) -> None:
        """Treat a host as local from now on, because the user has said so."""
        self._addresses_by_name[origin.host] = await self._with_private_ranges().resolve(*origin)

    def _with_private_ranges(self) -> NetworkPolicy:
        return replace(self._policy, zones=self._policy.zones | {Zone.PRIVATE})


def is_development_name(host: str) -> bool:
    """Return whether only this machine's owner can have made a name lead to loopback."""
    try:
        modified = HOSTS_FILE.stat().st_mtime_ns
        return host.endswith(".test") or host in _loopback_names(HOSTS_FILE, modified)
    except OSError:
        return host.endswith(".test")


@functools.lru_cache(maxsize=1)
def _loopback_names(hosts_file: Path, _modified: int) -> frozenset[str]:
    """Return the names that a hosts file gives to loopback."""
    names: set[str] = set()
    for line in hosts_file.read_text("utf-8-sig", errors="replace").lower().splitlines():
        entry, _, _comment = line.partition("#")
        if entry.lstrip().startswith(("127.", "::1 ", "::1\t")):
            _address, *aliases = entry.split()
            names.update(aliases)
    return frozenset(names)
