"""The user's own proxy, which lies beyond ours."""

import asyncio
import base64
from dataclasses import dataclass
from typing import Self
from urllib.parse import SplitResult, unquote, urlsplit

from handrail_core import InvalidInputError, UnavailableError
from handrail_core.sandbox.network import DEFAULT_PORTS, Zone, zone_of_host

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_PORTS = {"http": 80, "socks4": 1080, "socks5": 1080}


@dataclass(frozen=True)
class Upstream:
    """An HTTP or SOCKS proxy, and the domains that go around it."""

    url: SplitResult
    bypass: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str, bypass: tuple[str, ...] = ()) -> Self:
        try:
            url = urlsplit(
                text.replace("socks5h:", "socks5:") if "://" in text else f"http://{text}"
            )
            port = url.port
        except ValueError:
            url, port = urlsplit(""), None
        if url.scheme not in _PORTS or not url.hostname:
            hint = "Write http://host:port or socks5://host:port."
            raise InvalidInputError("the proxy server's address is not one that can be used.", hint)
        if port is None:
            url = url._replace(netloc=f"{url.netloc}:{_PORTS[url.scheme]}")
        return cls(url, bypass)

    def carries(self, host: str) -> bool:
        domains = [domain.lower().lstrip("*.") for domain in self.bypass]
        around = any(not domain or f".{host}".endswith(f".{domain}") for domain in domains)
        return not around and zone_of_host(host) is not Zone.LOOPBACK

    def tunnels(self, port: int) -> bool:
        """HTTP proxies commonly refuse a tunnel to port 80, and want to see its requests."""
        return self.url.scheme != "http" or port != DEFAULT_PORTS["http"]

    async def connect(self, host: str, port: int) -> Streams:
        from python_socks import ProxyError  # noqa: PLC0415  (a quicker start)
        from python_socks.async_.asyncio import Proxy  # noqa: PLC0415

        try:
            if not self.tunnels(port):
                return await asyncio.open_connection(self.url.hostname, self.url.port)
            tunnel = await Proxy.from_url(self.url.geturl(), rdns=True).connect(host, port)
        except (ProxyError, OSError) as error:
            problem = f"the proxy server did not connect to {host}:{port}: {error}."
            raise UnavailableError(problem, "Check --proxy-server.") from error
        return await asyncio.open_connection(sock=tunnel)

    def forwarded(self, head: bytes, host: str) -> bytes:
        """The head of a plain request as a proxy wants it: the whole URL, and no request after."""
        first, *headers = head.removesuffix(b"\r\n\r\n").split(b"\r\n")
        authority = f"[{host}]" if ":" in host else host
        first = first.replace(b" /", f" http://{authority}/".encode(), 1)
        headers = [
            line.replace(b"Connection: keep-alive", b"Connection: close") for line in headers
        ]
        if self.url.username:
            login = unquote(f"{self.url.username}:{self.url.password or ''}").encode()
            headers.append(b"Proxy-Authorization: Basic " + base64.b64encode(login))
        return b"\r\n".join([first, *headers, b"", b""])
