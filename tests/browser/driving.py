"""Calls the browser's tools by their short names."""

import re
from contextlib import asynccontextmanager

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
        return (await self("navigate", url=self.site.add(html))).partition("]\n")[2]

    async def js(self, function):
        return await self("evaluate", function=function)


@asynccontextmanager
async def started(site, *args, **options):
    async with installed("browser", *args, **options) as client:
        yield Driver(client, site)


def ref(text, words):
    """The ref of the first control that has these words."""
    found = re.search(rf"\[(e\d+) [^\[\]]*{re.escape(words)}", text)
    assert found, f"no control has {words!r} in:\n{text}"
    return found[1]


def unnumbered(text):
    return re.sub(r"(?<!\\)\[e\d+", "[e", text)
