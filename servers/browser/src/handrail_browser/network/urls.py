"""Reads addresses and headers as they are typed."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from handrail_browser.network.boundary import origin_of
from handrail_browser.network.local_hosts import is_development_name
from handrail_core import DeniedError, InvalidInputError
from handrail_core.sandbox.network import Zone, zone_of_host

_HEADER = re.compile(r" *(?P<name>[\w.-]+) *:(?P<value>[^\r\n\0]*)", re.ASCII)
_FILE_PATH = re.compile(r"/|~|\./|file:|[a-z]:[\\/]", re.IGNORECASE)
# In `localhost:3000`, the part before the colon is a host and not a scheme.
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(/|\?|#|$))", re.IGNORECASE)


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


def parse_headers(lines: Iterable[str]) -> dict[str, str]:
    """Read headers that are written as `Name: value`. The names become lower case."""
    headers = {}
    for line in lines:
        header = _HEADER.fullmatch(line)
        if header is None:
            raise InvalidInputError("a header is malformed.", 'Write each as "Name: value".')
        headers[header["name"].lower()] = header["value"].strip()
    return headers


def _default_scheme(address: str) -> str:
    """Return `http` for an address on this machine or a private network, and else `https`."""
    origin = origin_of(f"http://{address}")
    if origin is None:
        return "https"
    is_near = zone_of_host(origin.host) in (Zone.LOOPBACK, Zone.PRIVATE)
    return "http" if is_near or is_development_name(origin.host) else "https"
