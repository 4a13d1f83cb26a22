"""Where the API is, for each kind of GitHub."""

from dataclasses import dataclass

import httpx

from handrail_core import InvalidInputError
from handrail_core.sandbox.network import Zone, zone_of_host


@dataclass(frozen=True)
class Host:
    """`name` is the host as `gh` knows it."""

    name: str
    rest: str
    graphql: str


def locate(given: str) -> Host:
    """From `github.com`, `SUB.ghe.com` or an Enterprise Server's address, in any usual spelling."""
    given = given.strip() or "github.com"
    try:
        url = httpx.URL(given if "://" in given else f"https://{given}")
    except httpx.InvalidURL:
        url = httpx.URL()
    if not url.host or url.userinfo or url.scheme not in ("http", "https"):
        raise InvalidInputError("the GitHub host should be like https://github.example.com.")
    if url.scheme == "http" and zone_of_host(url.host) is not Zone.LOOPBACK:
        raise InvalidInputError(f"plain http would expose the token on its way to {url.host}.")

    site = url.host.removeprefix("www.").removeprefix("api.")
    if site == "github.com" or site.endswith(".ghe.com"):
        return Host(site, f"https://api.{site}", f"https://api.{site}/graphql")
    name = url.netloc.decode()
    return Host(name, f"{url.scheme}://{name}/api/v3", f"{url.scheme}://{name}/api/graphql")
