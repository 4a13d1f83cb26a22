from contextlib import contextmanager

from tests.browser.site import Site
from tests.support.clients import Launch


@contextmanager
def launch(folder):
    with Site() as site:
        url = site.add("<title>Ready</title><h1>The browser is up</h1><a href=/>Home</a>")
        yield Launch(
            "browser_navigate",
            {"url": url},
            expected="# The browser is up",
            args=["--allowed-origins", site.origin, "--output-dir", str(folder)],
        )
