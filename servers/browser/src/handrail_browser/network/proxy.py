"""The SOCKS5 proxy (RFC 1928) through which a browser context makes every connection.

It resolves each name once, checks the addresses, and connects to those same addresses. Redirects,
WebSockets and workers all come through here, because the browser has no other way out.
"""

import asyncio
import logging
import os
from contextlib import ExitStack, closing, suppress
from ipaddress import ip_address

import anyio

from handrail_browser import driver
from handrail_browser.network.boundary import Boundary, Origin, origin_of
from handrail_browser.network.gate import Gate
from handrail_browser.network.upstream import Streams
from handrail_core import HandrailError, NotFoundError, UnavailableError
from handrail_core.sandbox.network import Address, normal_host

logger = logging.getLogger(__name__)

_SOCKS_VERSION = 5
_CONNECT_COMMAND = 1
_ADDRESS_TYPE_NAME = 3
_ADDRESS_BYTES_BY_TYPE = {1: 4, 4: 16}  # IPv4 and IPv6
_REPLY_NO_LOGIN = b"\x05\x00"
_REPLY_GRANTED = b"\x05\x00\x00\x01" + bytes(6)
_REPLY_REFUSED = b"\x05\x02\x00\x01" + bytes(6)

_CONNECT_SECONDS = 10
_MAX_REMEMBERED_FAILURES = 200
_CHUNK_BYTES = 256 * 1024
# Either end may hang up or send nonsense at any time. uvloop raises RuntimeError for the first.
_CONNECTION_ERRORS = (OSError, EOFError, ValueError, RuntimeError, asyncio.LimitOverrunError)


class PolicyProxy:
    """Enforces the policy. It remembers why connections failed, as SOCKS cannot say it."""

    def __init__(self, boundary: Boundary, gate: Gate | None = None) -> None:
        self._boundary = boundary
        self._gate = gate
        self._policy = boundary.public_policy
        self._failures: dict[Origin, HandrailError] = {}
        self._tunnels: set[asyncio.Task[None]] = set()
        self._listener: asyncio.Server | None = None

    async def open(self) -> str:
        """Start to listen on a free loopback port, and return the proxy's URL."""
        self._listener = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        host, port = self._listener.sockets[0].getsockname()
        return f"socks5://{host}:{port}"

    async def close(self) -> None:
        """Stop listening, and end all connections."""
        if self._listener:
            self._listener.close()
        for tunnel in self._tunnels:
            tunnel.cancel()
        if self._tunnels:
            await asyncio.wait(self._tunnels)

    def failure(self, url: str) -> HandrailError | None:
        """Return why the last connection for a URL failed, or None if it did not."""
        origin = origin_of(url)
        if origin is None:
            return None
        return (self._gate and self._gate.refusal(origin)) or self._failures.get(origin)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Serve a new connection from the browser in a task that `close` can cancel."""
        tunnel = asyncio.create_task(self._serve(reader, writer))
        self._tunnels.add(tunnel)
        tunnel.add_done_callback(self._tunnels.discard)
        tunnel.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Read the browser's request, connect if the policy allows it, and relay both ways."""
        with suppress(*_CONNECTION_ERRORS, driver.Error), ExitStack() as cleanup:
            with anyio.fail_after(_CONNECT_SECONDS):
                origin = await _read_request(reader, writer)
            try:
                if self._gate and await self._gate.hosts.is_local(origin):
                    opening = _open_local(self._gate, origin, (reader, writer), cleanup)
                else:
                    opening = self._open_public(origin, (reader, writer), cleanup)
                remote_reader, remote_writer = await opening
            except HandrailError as error:
                self._remember_failure(origin, error)
                writer.write(_REPLY_REFUSED)
                return
            self._failures.pop(origin, None)
            await anyio.gather(_relay(reader, remote_writer), _relay(remote_reader, writer))

    async def _open_public(self, origin: Origin, browser: Streams, cleanup: ExitStack) -> Streams:
        """Connect to an origin that is open to every page, and tell the browser so."""
        reader, writer = browser
        remote_reader, remote_writer = await self._connect(origin)
        cleanup.callback(remote_writer.close)
        writer.write(_REPLY_GRANTED)
        upstream = self._boundary.upstream
        if upstream and upstream.handles(origin.host) and not upstream.tunnels(origin.port):
            head = await reader.readuntil(b"\r\n\r\n")
            remote_writer.write(upstream.rewrite_request_head(head, origin.host))
        return remote_reader, remote_writer

    async def _connect(self, origin: Origin) -> Streams:
        """Check an origin against the policy, and connect directly or through the user's proxy."""
        host, port = origin
        if host.endswith(".invalid"):  # Chromium's calls to its own services are sent here.
            raise NotFoundError(f"no host is named {host!r}.", "Check the address.")
        upstream = self._boundary.upstream
        if upstream and upstream.handles(host):
            with suppress(NotFoundError):  # Behind a proxy, often only the proxy can look names up.
                await self._policy.resolve(host, port)
            return await upstream.connect(host, port)
        addresses = await self._policy.resolve(host, port)
        return await _connect_to_any(addresses, origin)

    def _remember_failure(self, origin: Origin, error: HandrailError) -> None:
        """Keep the reason for a failed connection, and forget the oldest if there are too many."""
        logger.info("No connection: %s", error.problem)
        self._failures[origin] = self._boundary.with_hint(error)
        if len(self._failures) > _MAX_REMEMBERED_FAILURES:
            oldest = next(iter(self._failures))
            del self._failures[oldest]


async def _open_local(gate: Gate, origin: Origin, browser: Streams, cleanup: ExitStack) -> Streams:
    """Connect to a local origin, and pass on the browser's first bytes if the gate allows them."""
    reader, writer = browser
    addresses = await gate.hosts.resolve(origin)

    async def connect() -> Streams:
        remote_reader, remote_writer = await _connect_to_any(addresses, origin)
        cleanup.callback(remote_writer.close)
        return remote_reader, remote_writer

    # Connecting first lets a failure be reported as one, and not as an empty answer.
    remote = await connect() if gate.may_connect_at_once(origin) else None
    writer.write(_REPLY_GRANTED)
    opening = await gate.read_opening(origin, reader)
    remote_reader, remote_writer = remote or await connect()
    remote_writer.write(opening)
    return remote_reader, remote_writer


async def _read_request(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> Origin:
    """Do the SOCKS5 handshake, and return where the browser wants to connect."""
    version, method_count = await reader.readexactly(2)
    if version != _SOCKS_VERSION:
        raise ValueError("not SOCKS5")
    await reader.readexactly(method_count)
    writer.write(_REPLY_NO_LOGIN)

    _version, command, _reserved, address_type = await reader.readexactly(4)
    if address_type == _ADDRESS_TYPE_NAME:
        (name_length,) = await reader.readexactly(1)
        host = (await reader.readexactly(name_length)).decode("ascii")
    elif address_type in _ADDRESS_BYTES_BY_TYPE:
        host = str(ip_address(await reader.readexactly(_ADDRESS_BYTES_BY_TYPE[address_type])))
    else:
        raise ValueError("unknown type of address")
    if command != _CONNECT_COMMAND or not host.isprintable() or " " in host:
        raise ValueError("not a request for a TCP connection")
    port = int.from_bytes(await reader.readexactly(2))
    return Origin(normal_host(host), port)


async def _connect_to_any(addresses: list[Address], origin: Origin) -> Streams:
    """Connect to the first of an origin's addresses that answers."""
    reasons = []
    # IPv4 comes first, because a network without IPv6 often stays silent until we time out.
    for address in sorted(addresses, key=lambda address: address.version):
        try:
            with anyio.fail_after(_CONNECT_SECONDS):
                return await asyncio.open_connection(str(address), origin.port, limit=_CHUNK_BYTES)
        except OSError as error:
            reasons.append(os.strerror(error.errno).lower() if error.errno else "no answer")
    problem = f"{origin.host}:{origin.port}: {reasons[0]}."
    raise UnavailableError(problem, "Check that its server is running.")


async def _relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Copy one direction. Its end closes the whole connection, as a browser never half-closes."""
    with closing(writer), suppress(*_CONNECTION_ERRORS):
        while chunk := await reader.read(_CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
