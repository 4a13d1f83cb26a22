"""Calls the browser's tools by their short names."""

import re
from contextlib import asynccontextmanager

from mcp import Client

from handrail_browser.network.boundary import Boundary
from handrail_browser.network.upstream import UpstreamProxy
from handrail_browser.server import create_server
from handrail_browser.session.pool import SessionPool
from handrail_browser.settings import Settings
from handrail_core import Options
from tests.support.clients import call, installed, refused


class Driver:
    def __init__(self, client, site=None):
        self.client = client
        self.site = site

    async def __call__(self, tool, /, **arguments):
        return await call(self.client, f"browser_{tool}", **arguments)

    async def fails(self, tool, /, **arguments):
        return await refused(self.client, f"browser_{tool}", **arguments)

    async def show(self, html):
        """The snapshot of a page of this HTML, without its heading."""
        reply = await self("navigate", url=self.site.add(html))
        return reply.partition("[Page: ")[2].partition("]\n")[2]

    async def js(self, function):
        return await self("evaluate", function=function)


@asynccontextmanager
async def started(site, *args, **options):
    async with installed("browser", *args, **options) as client:
        yield Driver(client, site)


@asynccontextmanager
async def behind(web, site, *, settings=None, client=None, **policy):
    """A server in this process, with the default policy of stdio, whose proxy is `web`."""
    upstream = UpstreamProxy.parse(web.address.replace("//", "//user:p%40ss@"))
    boundary = Boundary.build(upstream=upstream, **{"loopback": True, "may_ask": True} | policy)
    sessions = SessionPool(Settings(boundary=boundary, **settings or {}), Options())
    async with Client(create_server(sessions, Options()), **client or {}) as connected:
        yield Driver(connected, site)


def ref(text, words):
    """The ref of the first control that has these words."""
    found = re.search(rf"\[(e\d+) [^\[\]]*{re.escape(words)}", text)
    assert found, f"no control has {words!r} in:\n{text}"
    return found[1]


def unnumbered(text):
    return re.sub(r"(?<!\\)\[e\d+", "[e", text)
