"""The network policy: which addresses a server may connect to when a model or a page asks."""

import asyncio
import enum
import re
import socket
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Self

import idna

from handrail_core.errors import DeniedError, InvalidInputError, NotFoundError

Address = IPv4Address | IPv6Address


class Zone(enum.Enum):
    """The kind of network that an address is in, as seen from the server."""

    PUBLIC = "public"
    PRIVATE = "private"
    LOOPBACK = "loopback"
    FORBIDDEN = "link-local, metadata or reserved"


class ZoneError(DeniedError):
    """A host is in a zone that is closed. The server that catches this names the option to use."""

    def __init__(self, host: str, zone: Zone) -> None:
        super().__init__(f"{host} is a {zone.value} address.")
        self.zone = zone


# Clouds hand out credentials at these, outside the link-local range where most do.
_METADATA_ADDRESSES = frozenset(
    ip_address(address).packed
    for address in (
        "100.100.100.200",  # Alibaba
        "168.63.129.16",  # Azure
        "192.0.0.192",  # Oracle
        "fd00:ec2::23",  # AWS
        "fd00:ec2::254",
        "fd20:ce::254",  # Google
    )
)
_METADATA_NAMES = frozenset({"metadata.google.internal", "metadata.goog"})
_THIS_NETWORK = ip_network("0.0.0.0/8")
_NAT64 = ip_network("64:ff9b::/96")
_LOCALHOST = (ip_address("127.0.0.1"), ip_address("::1"))


def zone_of(address: Address) -> Zone:
    """Return the zone of an address."""
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped:
            return zone_of(address.ipv4_mapped)
        if relayed := _relayed_address(address):
            zone = zone_of(relayed)
            # A relay's loopback is not this machine's.
            return Zone.FORBIDDEN if zone is Zone.LOOPBACK else zone
    # Connecting to the unspecified address reaches this machine.
    if address.is_loopback or address.is_unspecified:
        return Zone.LOOPBACK
    special = address.is_link_local or address.is_multicast or address.is_reserved
    if special or address in _THIS_NETWORK or address.packed in _METADATA_ADDRESSES:
        return Zone.FORBIDDEN
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return Zone.PUBLIC if address.is_global and not site_local else Zone.PRIVATE


def _relayed_address(address: IPv6Address) -> IPv4Address | None:
    """Return the IPv4 address inside a 6to4 or NAT64 address."""
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.sixtofour


def literal_address(host: str) -> Address | None:
    """Return the address that `host` spells, in any form such as `0x7f.1`. None for a name."""
    with suppress(ValueError):
        return ip_address(host)
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(host))
    return None


def normal_host(host: str) -> str:
    """Return the standard spelling of a host, so that no other spelling gets past a rule."""
    host = host.strip("[]").lower()
    if not host.isascii():
        with suppress(UnicodeError):  # as browsers do; Python's own codec turns ß into ss
            labels = idna.uts46_remap(host, std3_rules=False).split(".")
            host = ".".join(
                label if label.isascii() else "xn--" + label.encode("punycode").decode()
                for label in labels
            )
    host = host.rstrip(".")
    address = literal_address(host)
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        return str(address.ipv4_mapped)
    return host if address is None else str(address)


def zone_of_host(host: str) -> Zone | None:
    """Return the zone of a host, or None if only a DNS look-up could tell."""
    host = normal_host(host)
    if host == "localhost" or host.endswith(".localhost"):
        return Zone.LOOPBACK
    if host in _METADATA_NAMES:
        return Zone.FORBIDDEN
    address = literal_address(host)
    return None if address is None else zone_of(address)


async def look_up(host: str, port: int) -> list[Address]:
    """Return a host's addresses, asking DNS only if it is needed."""
    host = normal_host(host)
    if (address := literal_address(host)) is not None:
        return [address]
    if zone_of_host(host) is Zone.LOOPBACK:
        return list(_LOCALHOST)
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise NotFoundError(f"no host is named {host!r}.", "Check the address.") from None
    addresses = [ip_address(socket_address[0]) for *_, socket_address in found]
    return list(dict.fromkeys(addresses))


_RULE = re.compile(
    r"(?:(?P<scheme>https?|wss?|\*)://)?"
    r"(?P<host>\[[0-9a-f:.]+\]|\*|(?:\*\.)?[\w-][\w.-]*)(?::(?P<port>[0-9]{1,5}|\*))?/?",
    re.IGNORECASE,
)
DEFAULT_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}
_MAX_PORT = 65535


@dataclass(frozen=True)
class OriginRule:
    """A host or `*.domain`, on one port or on any. A socket does not show the scheme or path."""

    host: str
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse a rule such as `example.com`, `*.example.com` or `http://localhost:*`."""
        if not (found := _RULE.fullmatch(text.strip())):
            raise InvalidInputError(
                f"{text!r} is not an origin.",
                "Write example.com, *.example.com, https://example.com or http://localhost:*,"
                " with no path.",
            )
        port = found["port"] or DEFAULT_PORTS.get((found["scheme"] or "").lower(), "*")
        if port != "*" and not 0 < int(port) <= _MAX_PORT:
            raise InvalidInputError(f"{text!r} names a port that cannot exist.")
        return cls(normal_host(found["host"]), None if port == "*" else int(port))

    def matches(self, host: str, port: int) -> bool:
        """Return whether the rule names this host and port."""
        if self.port not in (None, port):
            return False
        if self.host.startswith("*"):
            return host.endswith(self.host.removeprefix("*"))
        return host == self.host

    def covers(self, address: Address, port: int) -> bool:
        """Return whether a connection to `address` reaches what the rule names, by any name."""
        address = ip_address(normal_host(str(address)))
        names = {str(address)}
        if address.is_unspecified:
            names |= {"localhost", *map(str, _LOCALHOST)}
        elif address in _LOCALHOST:
            names |= {"localhost", "0.0.0.0"}  # noqa: S104  (compared, not bound)
        return any(self.matches(name, port) for name in names)


@dataclass(frozen=True, kw_only=True)
class NetworkPolicy:
    """Which hosts may be reached. Loopback and private ones must be chosen; reserved ones never."""

    zones: frozenset[Zone] = frozenset({Zone.PUBLIC})
    allowed: tuple[OriginRule, ...] = ()
    """If there are any, nothing else is open."""
    blocked: tuple[OriginRule, ...] = ()

    def check_name(self, host: str, port: int) -> None:
        """Refuse a host by its name alone.

        This comes first, since a DNS query can itself leak data.
        """
        host = normal_host(host)
        if any(rule.matches(host, port) for rule in self.blocked):
            raise DeniedError(f"{host}:{port} is a blocked origin.")
        if self.allowed and not any(rule.matches(host, port) for rule in self.allowed):
            raise DeniedError(f"{host}:{port} is not an allowed origin.")
        if zone := zone_of_host(host):
            self._check_zone(zone, host)

    async def resolve(self, host: str, port: int) -> list[Address]:
        """Check a host, and return the addresses to connect to.

        Connect to these and not to the name, because a second look-up may give other addresses.
        """
        self.check_name(host, port)
        addresses = await look_up(host, port)
        self.check_addresses(host, port, addresses)
        return addresses

    def check_addresses(self, host: str, port: int, addresses: list[Address]) -> None:
        """Refuse a host by its name, or by the addresses that it is known to have."""
        self.check_name(host, port)
        for address in addresses:
            self._check_zone(zone_of(address), host)
            if any(rule.covers(address, port) for rule in self.blocked):
                raise DeniedError(f"{host}:{port} leads to a blocked origin.")

    def _check_zone(self, zone: Zone, host: str) -> None:
        """Refuse a host whose zone is closed."""
        if zone is Zone.FORBIDDEN or zone not in self.zones:
            raise ZoneError(host, zone)
