"""The SOCKS5 proxy (RFC 1928) through which a browser context makes every connection.

It resolves each name once, checks the addresses, and connects to those. Redirects, WebSockets
and workers all come through here, since the browser has no other way out.
"""

import asyncio
import logging
import os
from contextlib import closing, suppress
from ipaddress import ip_address

from handrail_browser.network.boundary import Boundary, Origin, origin_of
from handrail_browser.network.upstream import Streams
from handrail_core import HandrailError, NotFoundError, UnavailableError
from handrail_core.sandbox.network import Address, normal_host

logger = logging.getLogger(__name__)

_VERSION, _CONNECT, _NAMED = 5, 1, 3
_ADDRESS_SIZES = {1: 4, 4: 16}
_NO_LOGIN = b"\x05\x00"
_GRANTED = b"\x05\x00\x00\x01" + bytes(6)
_REFUSED = b"\x05\x02\x00\x01" + bytes(6)
_CONNECT_SECONDS = 10
_REMEMBERED_FAILURES = 200
_CHUNK = 256 * 1024


class Gate:
    """Also remembers why each connection failed, of which the browser learns nothing."""

    def __init__(self, boundary: Boundary, *, local: bool) -> None:
        self._boundary = boundary
        self._policy = boundary.policy(local=local)
        self._failures: dict[Origin, HandrailError] = {}
        self._tunnels: set[asyncio.Task[None]] = set()
        self._listener: asyncio.Server | None = None

    async def open(self) -> str:
        """Start to listen, and return the proxy's URL."""
        self._listener = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return f"socks5://127.0.0.1:{self._listener.sockets[0].getsockname()[1]}"

    async def close(self) -> None:
        if self._listener:
            self._listener.close()
        for tunnel in self._tunnels:
            tunnel.cancel()
        await asyncio.gather(*self._tunnels, return_exceptions=True)

    def failure(self, url: str) -> HandrailError | None:
        origin = origin_of(url)
        return self._failures.get(origin) if origin else None

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        tunnel = asyncio.create_task(self._serve(reader, writer))
        self._tunnels.add(tunnel)
        tunnel.add_done_callback(self._tunnels.discard)
        tunnel.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # Either end may hang up, or talk nonsense, at any time. uvloop raises RuntimeError then.
        with suppress(OSError, EOFError, ValueError, RuntimeError, asyncio.LimitOverrunError):
            async with asyncio.timeout(_CONNECT_SECONDS):
                host, port = await _read_request(reader, writer)
            try:
                far_reader, far_writer = await self._connect(host, port)
            except HandrailError as error:
                self._remember((host, port), error)
                writer.write(_REFUSED)
                return
            self._failures.pop((host, port), None)
            with closing(far_writer):
                writer.write(_GRANTED)
                upstream = self._boundary.upstream
                if upstream and upstream.carries(host) and not upstream.tunnels(port):
                    far_writer.write(upstream.forwarded(await reader.readuntil(b"\r\n\r\n"), host))
                await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    async def _connect(self, host: str, port: int) -> Streams:
        if host.endswith(".invalid"):  # where Chromium's own services are sent
            raise NotFoundError(f"no host is named {host!r}.", "Check the address.")
        upstream = self._boundary.upstream
        if upstream and upstream.carries(host):
            with suppress(NotFoundError):  # behind a proxy, often only the proxy can look names up
                await self._policy.resolve(host, port)
            return await upstream.connect(host, port)
        return await _connect_to_any(await self._policy.resolve(host, port), host, port)

    def _remember(self, origin: Origin, error: HandrailError) -> None:
        logger.info("No connection: %s", error.problem)
        self._failures[origin] = self._boundary.explain(error)
        if len(self._failures) > _REMEMBERED_FAILURES:
            del self._failures[next(iter(self._failures))]


async def _read_request(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> Origin:
    version, method_count = await reader.readexactly(2)
    if version != _VERSION:
        raise ValueError("not SOCKS5")
    await reader.readexactly(method_count)
    writer.write(_NO_LOGIN)
    _, command, _, address_type = await reader.readexactly(4)
    if address_type == _NAMED:
        host = (await reader.readexactly(*await reader.readexactly(1))).decode("ascii")
    else:
        host = str(ip_address(await reader.readexactly(_ADDRESS_SIZES.get(address_type, 0))))
    if command != _CONNECT or not host.isprintable() or " " in host:
        raise ValueError("not a request for a TCP connection")
    return normal_host(host), int.from_bytes(await reader.readexactly(2))


async def _connect_to_any(addresses: list[Address], host: str, port: int) -> Streams:
    reasons = []
    # IPv4 first: a network that has no IPv6 often says nothing, where we would have to wait.
    for address in sorted(addresses, key=lambda address: address.version):
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                return await asyncio.open_connection(str(address), port, limit=_CHUNK)
        except OSError as error:
            reasons.append(os.strerror(error.errno).lower() if error.errno else "no answer")
    raise UnavailableError(f"{host}:{port}: {reasons[0]}.", "Check that its server is running.")


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Closing one direction ends the other too, as a browser never half-closes."""
    with closing(writer), suppress(OSError, RuntimeError):
        while chunk := await reader.read(_CHUNK):
            writer.write(chunk)
            await writer.drain()
