from ipaddress import ip_address

import pytest

from handrail_core import NotFoundError
from handrail_core.sandbox import network
from tests.browser.driving import Driver
from tests.browser.site import Site, Tripwire
from tests.support.clients import installed


@pytest.fixture
def site():
    with Site() as serving:
        yield serving


@pytest.fixture
def wire():
    with Tripwire() as listening:
        yield listening


@pytest.fixture
def web(monkeypatch):
    """A stand-in for the user's proxy, which plays every public site. No name is looked up."""
    look_up = network.look_up

    async def without_dns(host, port):
        if host in ("rebound.example", "shop.test", "shop.lan"):
            return [ip_address("127.0.0.1")]
        if network.zone_of_host(host) is None:
            raise NotFoundError(f"no host is named {host!r}.")
        return await look_up(host, port)

    monkeypatch.setattr(network, "look_up", without_dns)
    with Site() as proxy:
        proxy.address, proxy.origin = proxy.origin, "http://public.example"
        yield proxy


@pytest.fixture(scope="package")
def folders(tmp_path_factory):
    """`out` takes saved files, `in` has files to upload, and their parent is out of bounds."""
    parent = tmp_path_factory.mktemp("browser")
    (parent / "in").mkdir()
    return parent


@pytest.fixture(scope="package")
async def running(folders):
    args = "--output-dir", folders / "out", "--upload-dir", folders / "in"
    async with installed("browser", *args, "--audit-log", folders / "audit.jsonl") as client:
        yield client


@pytest.fixture
async def browser(running, site):
    """One server with its default policy serves most tests, each from a closed session."""
    driver = Driver(running, site)
    yield driver
    await driver("close")
