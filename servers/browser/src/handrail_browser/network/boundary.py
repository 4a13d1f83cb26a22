"""Decides which pages may reach which addresses.

A proxy sees a host and a port, but not the page that asks for them. So there are two sides, each
with its own browser and its own policy. Pages on loopback live on the local side, which may reach
loopback. All other pages live on the public side, which may not.
"""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from handrail_browser.network.upstream import UpstreamProxy
from handrail_core import DeniedError, HandrailError, InvalidInputError
from handrail_core.sandbox.network import (
    DEFAULT_PORTS,
    NetworkPolicy,
    OriginRule,
    Zone,
    ZoneError,
    normal_host,
    zone_of_host,
)

_FILE_PATH = re.compile(r"/|~|\./|file:|[a-z]:[\\/]", re.IGNORECASE)
# In `localhost:3000`, the part before the colon is a host and not a scheme.
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(/|\?|#|$))", re.IGNORECASE)


class Origin(NamedTuple):
    """What a connection is made to."""

    host: str
    port: int


def origin_of(url: str) -> Origin | None:
    """Return the host and port that a URL connects to, or None if it makes no connection."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in DEFAULT_PORTS or not parts.hostname:
            return None
        return Origin(normal_host(parts.hostname), parts.port or DEFAULT_PORTS[parts.scheme])
    except ValueError:
        return None


def is_on_loopback(url: str) -> bool:
    """Return whether a URL names a loopback host. No name is looked up."""
    origin = origin_of(url)
    return origin is not None and zone_of_host(origin.host) is Zone.LOOPBACK


def complete_url(typed: str) -> str:
    """Complete an address as an address bar would. Refuse a kind of URL that may not be opened."""
    url = typed.strip()
    if _FILE_PATH.match(url):
        hint = "Serve the folder (python -m http.server), and open it on localhost."
        raise DeniedError("files on the server's disk are never opened in the browser.", hint)
    if url == "about:blank" or url.lower().startswith("data:"):
        return url
    if not _SCHEME.match(url):
        url = f"{_default_scheme(url)}://{url}"
    if not url.lower().startswith(("http:", "https:")):
        raise DeniedError("only http, https and data URLs, and about:blank, can be opened.")
    origin = origin_of(url)
    # A browser reads a backslash before the path as a slash, and so would see another host.
    if origin is None or re.search(r"\s", origin.host) or "\\" in urlsplit(url).netloc:
        raise InvalidInputError("this is not a URL.", "Write it as https://example.com/page.")
    return url


def _default_scheme(address: str) -> str:
    """Return `http` for an address on this machine or a private network, and else `https`."""
    origin = origin_of(f"http://{address}")
    if origin and zone_of_host(origin.host) in (Zone.LOOPBACK, Zone.PRIVATE):
        return "http"
    return "https"


@dataclass(frozen=True, kw_only=True)
class Boundary:
    """The policies of both sides, and the user's own proxy if there is one."""

    public_policy: NetworkPolicy = field(default_factory=NetworkPolicy)
    local_policy: NetworkPolicy | None = None
    """None if there is only one side. Loopback is then open to all pages, or to none."""
    upstream: UpstreamProxy | None = None
    enforced: bool = True
    separable: bool = True
    """Whether two sides are possible. They are only if the server starts its own browsers."""

    @classmethod
    def build(
        cls,
        *,
        allowed: tuple[OriginRule, ...] = (),
        blocked: tuple[OriginRule, ...] = (),
        private: bool = False,
        loopback: bool = False,
        shared: bool = False,
        separable: bool = True,
        upstream: UpstreamProxy | None = None,
    ) -> Self:
        """Build the policies from the server's options.

        `private` opens private ranges to every page. `loopback` opens loopback to the pages that
        are on it, and `shared` opens it to every page.
        """
        zones = frozenset({Zone.PUBLIC, Zone.PRIVATE} if private else {Zone.PUBLIC})
        without_loopback = NetworkPolicy(zones=zones, allowed=allowed, blocked=blocked)
        with_loopback = replace(without_loopback, zones=zones | {Zone.LOOPBACK})
        rule_is_loopback = [zone_of_host(rule.host) is Zone.LOOPBACK for rule in allowed]
        if shared or (allowed and all(rule_is_loopback)):
            return cls(public_policy=with_loopback, upstream=upstream)
        has_local_side = separable and (loopback or any(rule_is_loopback))
        return cls(
            public_policy=without_loopback,
            local_policy=with_loopback if has_local_side else None,
            upstream=upstream,
            separable=separable,
        )

    def is_local(self, url: str) -> bool:
        """Return whether the page at a URL belongs on the local side."""
        return self.local_policy is not None and is_on_loopback(url)

    def policy(self, *, local: bool) -> NetworkPolicy:
        """Return the policy of one side."""
        return self.local_policy if local and self.local_policy else self.public_policy

    def refusal(self, url: str) -> HandrailError | None:
        """Return why a page may not be opened, if its host's name and port alone decide that."""
        origin = origin_of(url)
        if not self.enforced or origin is None:
            return None
        try:
            self.policy(local=self.is_local(url)).check_name(origin.host, origin.port)
        except DeniedError as error:
            return self.with_hint(error)
        return None

    def with_hint(self, error: HandrailError) -> HandrailError:
        """Add to a refusal the option that would allow the connection, if there is one."""
        if not isinstance(error, ZoneError):
            return error
        if error.zone is Zone.PRIVATE:
            hint = "The server opens these with --allow-private."
        elif error.zone is Zone.LOOPBACK and self.local_policy:
            hint = "Only browser_navigate to localhost or 127.0.0.1 opens it, never a public page."
        elif error.zone is Zone.LOOPBACK:
            option = "--allow-loopback" if self.separable else "--share-loopback"
            hint = f"The server opens it with {option}, or --allowed-origins that name it alone."
        else:
            hint = ""
        return DeniedError(error.problem, hint)
