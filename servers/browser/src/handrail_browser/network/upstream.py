"""The user's own proxy. Our proxy connects through it after checking the policy."""

import asyncio
import base64
from dataclasses import dataclass
from typing import Self
from urllib.parse import SplitResult, unquote, urlsplit

from handrail_core import InvalidInputError, UnavailableError
from handrail_core.sandbox.network import DEFAULT_PORTS, Zone, zone_of_host

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_DEFAULT_PROXY_PORTS = {"http": 80, "socks4": 1080, "socks5": 1080}


@dataclass(frozen=True)
class UpstreamProxy:
    """An HTTP or SOCKS proxy, and the domains that bypass it."""

    url: SplitResult
    bypass: tuple[str, ...] = ()

    @classmethod
    def parse(cls, address: str, bypass: tuple[str, ...] = ()) -> Self:
        """Read a proxy's address. The scheme and the port may be left out."""
        unusable = InvalidInputError(
            "the proxy server's address is not one that can be used.",
            "Write http://host:port or socks5://host:port.",
        )
        if "://" not in address:
            address = f"http://{address}"
        try:
            url = urlsplit(address.replace("socks5h:", "socks5:"))
            port = url.port
        except ValueError:
            raise unusable from None
        if url.scheme not in _DEFAULT_PROXY_PORTS or not url.hostname:
            raise unusable
        if port is None:
            url = url._replace(netloc=f"{url.netloc}:{_DEFAULT_PROXY_PORTS[url.scheme]}")
        return cls(url, bypass)

    def handles(self, host: str) -> bool:
        """Return whether connections to a host go through this proxy."""
        for pattern in self.bypass:
            domain = pattern.lower().lstrip("*.")
            matches_all = not domain
            if matches_all or host == domain or host.endswith(f".{domain}"):
                return False
        return zone_of_host(host) is not Zone.LOOPBACK

    def tunnels(self, port: int) -> bool:
        """Return whether a port gets a tunnel. HTTP proxies often refuse a tunnel to port 80."""
        return self.url.scheme != "http" or port != DEFAULT_PORTS["http"]

    async def connect(self, host: str, port: int) -> Streams:
        """Open a tunnel to a host or, for a port that gets none, connect to the proxy itself."""
        from python_socks import ProxyError  # noqa: PLC0415  (for a quicker start)
        from python_socks.async_.asyncio import Proxy  # noqa: PLC0415

        try:
            if not self.tunnels(port):
                return await asyncio.open_connection(self.url.hostname, self.url.port)
            tunnel = await Proxy.from_url(self.url.geturl(), rdns=True).connect(host, port)
        except (ProxyError, OSError) as error:
            problem = f"the proxy server did not connect to {host}:{port}: {error}."
            raise UnavailableError(problem, "Check --proxy-server.") from error
        return await asyncio.open_connection(sock=tunnel)

    def rewrite_request_head(self, head: bytes, host: str) -> bytes:
        """Rewrite the head of a plain HTTP request for a proxy, with the whole URL and the login.

        The connection is closed after this request, because later ones would not be rewritten.
        """
        request_line, *headers = head.removesuffix(b"\r\n\r\n").split(b"\r\n")
        authority = f"[{host}]" if ":" in host else host
        request_line = request_line.replace(b" /", f" http://{authority}/".encode(), 1)
        headers = [
            line.replace(b"Connection: keep-alive", b"Connection: close") for line in headers
        ]
        if self.url.username:
            login = unquote(f"{self.url.username}:{self.url.password or ''}").encode()
            headers.append(b"Proxy-Authorization: Basic " + base64.b64encode(login))
        return b"\r\n".join([request_line, *headers]) + b"\r\n\r\n"
