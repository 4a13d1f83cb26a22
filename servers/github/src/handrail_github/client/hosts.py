"""Work out the API's URLs for github.com, GitHub Enterprise Cloud and Enterprise Server."""

from dataclasses import dataclass

import httpx

from handrail_core import InvalidInputError
from handrail_core.sandbox.network import Zone, zone_of_host


@dataclass(frozen=True)
class Host:
    """One installation of GitHub."""

    name: str
    """The host's name as the `gh` command knows it."""
    rest_url: str
    graphql_url: str


def parse_host(text: str) -> Host:
    """Read `github.com`, `SUB.ghe.com` or an Enterprise Server's address, with or without https."""
    text = text.strip() or "github.com"
    try:
        url = httpx.URL(text if "://" in text else f"https://{text}")
    except httpx.InvalidURL:
        url = httpx.URL()
    if not url.host or url.userinfo or url.scheme not in ("http", "https"):
        raise InvalidInputError("the GitHub host should be like https://github.example.com.")
    if url.scheme == "http" and zone_of_host(url.host) is not Zone.LOOPBACK:
        raise InvalidInputError(f"plain http would expose the token on its way to {url.host}.")

    # GitHub's cloud serves the API on a subdomain. An Enterprise Server serves it under a path.
    site = url.host.removeprefix("www.").removeprefix("api.")
    if site == "github.com" or site.endswith(".ghe.com"):
        return Host(site, f"https://api.{site}", f"https://api.{site}/graphql")
    name = url.netloc.decode()
    return Host(name, f"{url.scheme}://{name}/api/v3", f"{url.scheme}://{name}/api/graphql")
