"""The network policy: which addresses a server may connect to on someone else's say."""

import asyncio
import enum
import ipaddress
import re
import socket
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Self

from handrail_core.errors import DeniedError, InvalidInputError, NotFoundError

Address = IPv4Address | IPv6Address


class Zone(enum.Enum):
    """How near an address is to the server."""

    PUBLIC = "public"
    PRIVATE = "private"
    LOOPBACK = "loopback"
    FORBIDDEN = "link-local, metadata or reserved"


# Clouds hand out credentials at these, outside the link-local range where most do.
_METADATA_ADDRESSES = frozenset(
    map(ip_address, ("100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254"))
) | frozenset(map(ip_address, ("fd00:ec2::23", "fd20:ce::254")))
_METADATA_NAMES = frozenset({"metadata.google.internal", "metadata.goog"})
_NAT64 = ip_network("64:ff9b::/96")


def zone_of(address: Address) -> Zone:
    if isinstance(address, IPv6Address):
        nat64 = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or nat64 or address
    # Connecting to the unspecified address reaches this machine.
    if address.is_loopback or address.is_unspecified:
        return Zone.LOOPBACK
    special = address.is_link_local or address.is_multicast or address.is_reserved
    if special or ip_address(address.packed) in _METADATA_ADDRESSES:
        return Zone.FORBIDDEN
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return Zone.PUBLIC if address.is_global and not site_local else Zone.PRIVATE


def literal_address(host: str) -> Address | None:
    """The address that `host` spells, in any form that a resolver takes, such as `0x7f.1`."""
    with suppress(ValueError):
        return ipaddress.ip_address(host)
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(host))
    return None


def normal_host(host: str) -> str:
    """One spelling for each host, so that a rule cannot be passed by writing it another way."""
    host = host.strip("[]").lower()
    with suppress(UnicodeError):
        host = host.encode("idna").decode()
    address = literal_address(host := host.rstrip("."))
    return str(getattr(address, "ipv4_mapped", None) or address or host)


def zone_of_host(host: str) -> Zone | None:
    """The zone of a host, where that is known with no look-up."""
    host = normal_host(host)
    if host == "localhost" or host.endswith(".localhost"):
        return Zone.LOOPBACK
    if host in _METADATA_NAMES:
        return Zone.FORBIDDEN
    address = literal_address(host)
    return None if address is None else zone_of(address)


async def look_up(host: str, port: int) -> list[Address]:
    host = normal_host(host)
    if (address := literal_address(host)) is not None:
        return [address]
    if zone_of_host(host) is Zone.LOOPBACK:
        return [ip_address("127.0.0.1"), ip_address("::1")]
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise NotFoundError(f"no host is named {host!r}.", "Check the address.") from None
    return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))


_RULE = re.compile(
    r"(?:(?P<scheme>https?|wss?|\*)://)?"
    r"(?P<host>\[[0-9a-f:.]+\]|\*|(?:\*\.)?[\w.-]+)(?::(?P<port>\d{1,5}|\*))?/?",
    re.IGNORECASE,
)
_DEFAULT_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}


@dataclass(frozen=True)
class OriginRule:
    """A host, or `*.domain`, on one port or on any. A socket shows no more than that."""

    host: str
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (found := _RULE.fullmatch(text.strip())):
            raise InvalidInputError(
                f"{text!r} is not an origin.",
                "Write example.com, *.example.com, https://example.com or http://localhost:*,"
                " with no path.",
            )
        port = found["port"] or _DEFAULT_PORTS.get((found["scheme"] or "").lower(), "*")
        return cls(normal_host(found["host"]), None if port == "*" else int(port))

    def matches(self, host: str, port: int) -> bool:
        named = host.endswith(self.host[1:]) if self.host.startswith("*") else host == self.host
        return named and self.port in (None, port)


@dataclass(frozen=True, kw_only=True)
class NetworkPolicy:
    """Public addresses are open, loopback and private ones by choice, and the rest never."""

    zones: frozenset[Zone] = frozenset({Zone.PUBLIC})
    allowed: tuple[OriginRule, ...] = ()
    """If there are any, nothing else is open."""
    blocked: tuple[OriginRule, ...] = ()

    def check_name(self, host: str, port: int) -> None:
        """Refuse what can be refused before a look-up, which would itself carry data out."""
        host = normal_host(host)
        if any(rule.matches(host, port) for rule in self.blocked):
            raise DeniedError(f"{host}:{port} is a blocked origin.")
        if self.allowed and not any(rule.matches(host, port) for rule in self.allowed):
            raise DeniedError(f"{host}:{port} is not an allowed origin.")
        if zone := zone_of_host(host):
            self._check_zone(zone, host)

    async def resolve(self, host: str, port: int) -> list[Address]:
        """The addresses to connect to. Use these: a second look-up may answer differently."""
        self.check_name(host, port)
        addresses = await look_up(host, port)
        for address in addresses:
            self._check_zone(zone_of(address), host)
            if any(rule.matches(normal_host(str(address)), port) for rule in self.blocked):
                raise DeniedError(f"{host}:{port} leads to a blocked origin.")
        return addresses

    def _check_zone(self, zone: Zone, host: str) -> None:
        if zone is Zone.FORBIDDEN or zone not in self.zones:
            raise DeniedError(f"{host} is a {zone.value} address.")
