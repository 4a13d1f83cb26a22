import pytest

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
