"""Which pages may reach which addresses.

A proxy sees a host and a port, but never the page that asks. So there are two sides, each with
its own browser and policy: loopback pages live on the local side, where loopback is open, and all
other pages on the outer side, where it is not.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import urlsplit

from handrail_browser.network.upstream import Upstream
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

Origin = tuple[str, int]


def origin_of(url: str) -> Origin | None:
    """The host and port that a URL connects to, if it connects at all."""
    try:
        parts = urlsplit(url)
        if parts.scheme in DEFAULT_PORTS and parts.hostname:
            return normal_host(parts.hostname), parts.port or DEFAULT_PORTS[parts.scheme]
    except ValueError:
        pass
    return None


def complete_url(typed: str) -> str:
    """The URL that an address bar would make of this, if it is one that may be opened."""
    url = typed.strip()
    if url.startswith(("/", "~", "./")) or re.match(r"(?i)file:|[a-z]:[\\/]", url):
        hint = "Serve the folder (python -m http.server), and open it on localhost."
        raise DeniedError("files on the server's disk are never opened in the browser.", hint)
    if url == "about:blank" or url.lower().startswith("data:"):
        return url
    if not re.match(r"(?i)[a-z][a-z0-9+.-]*:(?!\d+(/|\?|#|$))", url):
        host, _ = origin_of(f"http://{url}") or ("", 0)
        nearby = zone_of_host(host) in (Zone.LOOPBACK, Zone.PRIVATE)
        url = f"{'http' if nearby else 'https'}://{url}"
    if not re.match(r"(?i)https?:", url):
        raise DeniedError("only http, https and data URLs, and about:blank, can be opened.")
    # A browser reads a backslash before the path as a slash, and so would see another host.
    if (
        not (origin := origin_of(url))
        or re.search(r"\s", origin[0])
        or "\\" in urlsplit(url).netloc
    ):
        raise InvalidInputError("this is not a URL.", "Write it as https://example.com/page.")
    return url


@dataclass(frozen=True, kw_only=True)
class Boundary:
    """The policies of both sides, and the way out."""

    outer: NetworkPolicy = field(default_factory=NetworkPolicy)
    local: NetworkPolicy | None = None
    """None if there is one side only, on which loopback is open to all pages or to none."""
    upstream: Upstream | None = None
    enforced: bool = True
    separable: bool = True
    """Whether there could be two sides, which takes browsers of our own."""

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
        upstream: Upstream | None = None,
    ) -> Self:
        """`loopback` opens it to its own pages, and `shared` to every page."""
        zones = frozenset({Zone.PUBLIC, Zone.PRIVATE} if private else {Zone.PUBLIC})
        closed = NetworkPolicy(zones=zones, allowed=allowed, blocked=blocked)
        opened = replace(closed, zones=zones | {Zone.LOOPBACK})
        names_loopback = [zone_of_host(rule.host) is Zone.LOOPBACK for rule in allowed]
        if shared or (allowed and all(names_loopback)):
            return cls(outer=opened, upstream=upstream)
        apart = separable and (loopback or any(names_loopback))
        return cls(
            outer=closed, local=opened if apart else None, upstream=upstream, separable=separable
        )

    def is_local(self, url: str) -> bool:
        """Whether the page at `url` belongs on the local side."""
        origin = origin_of(url)
        return bool(self.local and origin and zone_of_host(origin[0]) is Zone.LOOPBACK)

    def policy(self, *, local: bool) -> NetworkPolicy:
        return self.local if local and self.local else self.outer

    def refusal(self, url: str) -> HandrailError | None:
        """Why a page may not be opened, where its name alone decides that."""
        if self.enforced and (origin := origin_of(url)):
            try:
                self.policy(local=self.is_local(url)).check_name(*origin)
            except DeniedError as error:
                return self.explain(error)
        return None

    def explain(self, error: HandrailError) -> HandrailError:
        """Add what would open the way, if anything would."""
        zone = error.zone if isinstance(error, ZoneError) else None
        if zone is Zone.PRIVATE:
            return DeniedError(error.problem, "The server opens these with --allow-private.")
        if zone is Zone.LOOPBACK and self.local:
            hint = "Only browser_navigate to localhost or 127.0.0.1 opens it, never a public page."
            return DeniedError(error.problem, hint)
        if zone is Zone.LOOPBACK:
            option = "--allow-loopback" if self.separable else "--share-loopback"
            hint = f"The server opens it with {option}, or --allowed-origins that name it alone."
            return DeniedError(error.problem, hint)
        return DeniedError(error.problem) if zone else error
