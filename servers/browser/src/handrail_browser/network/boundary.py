"""Decides which pages may reach which addresses.

Local pages have a policy in which loopback is open, and all other pages have one in which it is
closed. `gate.py` tells the two kinds of page apart.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from handrail_browser.network.upstream import UpstreamProxy
from handrail_core import DeniedError, HandrailError
from handrail_core.sandbox.network import (
    DEFAULT_PORTS,
    NetworkPolicy,
    OriginRule,
    Zone,
    ZoneError,
    normal_host,
    zone_of_host,
)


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


@dataclass(frozen=True, kw_only=True)
class Boundary:
    """The policies for both kinds of page, and the user's own proxy if there is one."""

    public_policy: NetworkPolicy = field(default_factory=NetworkPolicy)
    local_policy: NetworkPolicy | None = None
    """None if pages are not told apart. Loopback is then open to all pages, or to none."""
    upstream: UpstreamProxy | None = None
    enforced: bool = True
    separable: bool = True
    """Whether pages can be told apart. They can only if the server starts its own browser."""
    may_ask: bool = False
    """Whether the user can open a further host by answering a question."""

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
        may_ask: bool = False,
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
        has_local_pages = separable and (loopback or any(rule_is_loopback))
        return cls(
            public_policy=without_loopback,
            local_policy=with_loopback if has_local_pages else None,
            upstream=upstream,
            separable=separable,
            may_ask=may_ask and has_local_pages,
        )

    def refusal(self, url: str) -> HandrailError | None:
        """Return why a page may not be opened, if its host's name and port alone decide that."""
        origin = origin_of(url)
        if not self.enforced or origin is None:
            return None
        try:
            (self.local_policy or self.public_policy).check_name(origin.host, origin.port)
        except DeniedError as error:
            return self.with_hint(error)
        return None

    def with_hint(self, error: HandrailError) -> HandrailError:
        """Add to a refusal the option that would allow the connection, if there is one."""
        if not isinstance(error, ZoneError):
            return error
        asks = "browser_navigate to it asks the user, if the host can. " if self.may_ask else ""
        if error.zone is Zone.PRIVATE:
            hint = f"{asks}The server opens these with --allow-private."
        elif error.zone is Zone.LOOPBACK and self.local_policy:
            hint = f"{asks}The server opens such a name with --share-loopback."
        elif error.zone is Zone.LOOPBACK:
            option = "--allow-loopback" if self.separable else "--share-loopback"
            hint = f"The server opens it with {option}, or --allowed-origins that name it alone."
        else:
            hint = ""
        return DeniedError(error.problem, hint)
