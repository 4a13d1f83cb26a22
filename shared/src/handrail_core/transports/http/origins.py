"""Host and Origin checks, which keep web pages from calling through a user's browser."""

import re
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from handrail_core.errors import InvalidInputError
from handrail_core.options import Options
from handrail_core.sandbox.network import (
    OriginRule,
    Zone,
    literal_address,
    normal_host,
    zone_of_host,
)
from handrail_core.transports.http.refusal import refusal

_AUTHORITY = re.compile(r"(\[[0-9a-f:.]+\]|[\w.-]{1,253})(?::(\d{1,5}))?", re.IGNORECASE)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def origin_of(url: str) -> str:
    """Return a URL's origin as a browser sends it: in lower case, with no default port."""
    scheme, _, rest = url.lower().partition("://")
    authority = rest.partition("/")[0]
    if not _AUTHORITY.fullmatch(authority):
        raise InvalidInputError(
            f"{url!r} is not an origin.", "Write it as https://app.example.com."
        )
    return f"{scheme}://{authority.removesuffix(_DEFAULT_PORTS.get(scheme, ''))}"


class OriginCheck:
    """Refuses a Host or an Origin that the operator did not name, whatever address is served."""

    def __init__(self, app: ASGIApp, options: Options) -> None:
        self._app = app
        self._hosts = [OriginRule.parse(host) for host in options.http_hosts]
        self._origins = {origin_of(url) for url in options.http_origins}
        if options.public_url:
            self._hosts.append(OriginRule(normal_host(urlsplit(options.public_url).hostname or "")))
            self._origins.add(origin_of(options.public_url))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Refuse the request if its Host or Origin is not allowed, or else pass it on."""
        headers = Headers(scope=scope)
        app = self._app
        if not self._is_our_host(",".join(headers.getlist("host"))):
            app = refusal(421, "This Host is not allowed. The server's --http-hosts adds one.")
        elif not all(self._may_call(origin) for origin in headers.getlist("origin")):
            app = refusal(403, "This Origin is not allowed. The server's --http-origins adds one.")
        await app(scope, receive, send)

    def _is_our_host(self, authority: str) -> bool:
        """Return whether a Host header is allowed.

        A bare address always is, because DNS rebinding needs a name that the attacker owns.
        """
        if not (found := _AUTHORITY.fullmatch(authority)):
            return False
        host, port = normal_host(found[1]), int(found[2] or 443)
        is_address = host == "localhost" or literal_address(host) is not None
        return is_address or any(rule.matches(host, port) for rule in self._hosts)

    def _may_call(self, origin: str) -> bool:
        """Return whether a page from this origin may call: one on loopback, or a listed one."""
        found = _AUTHORITY.fullmatch(origin.partition("://")[2])
        is_local = found is not None and zone_of_host(found[1]) is Zone.LOOPBACK
        return is_local or origin.lower() in self._origins
