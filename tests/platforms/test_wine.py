"""Windows' Python under Wine runs the suites that touch the system, and a call of each server."""

import os
import shutil
from contextlib import ExitStack

import pytest

from handrail_browser.launch.chromium import WEBRTC_FLAG
from tests.browser.test_lifecycle import users_browser
from tests.platforms.wine import running_wine
from tests.support.processes import run_pytest

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3000)]


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    if not (os.environ.get("HANDRAIL_TOOLS") and shutil.which("wine")):
        pytest.skip("HANDRAIL_TOOLS does not name a Windows Python, which .ci/run installs")
    with running_wine(tmp_path_factory.mktemp("wine")) as wine:
        yield wine


@pytest.mark.parametrize("server", ["browser", "github", "postgres", "weather"])
def test_the_scenario_passes(wine, server, tmp_path):
    """The test and its backend run on Linux, and the server on Windows."""
    with ExitStack() as stack:
        arguments = []
        if server == "browser":  # Wine cannot run Chromium, so the server attaches to Linux's
            browser = users_browser(tmp_path / "profile", WEBRTC_FLAG)
            arguments = ["--share-loopback", "--cdp-endpoint", stack.enter_context(browser)]
        node = "C:/node/node.exe"  # Playwright's own is too new for Wine 8
        wine.wrap(f"mcp-server-{server}", tmp_path, *arguments, PLAYWRIGHT_NODEJS_PATH=node)
        run_pytest(f"tests/{server}/test_scenario.py", env={"HANDRAIL_PROGRAMS": str(tmp_path)})


@pytest.mark.parametrize(
    "suite",
    [
        "tests/cli",
        "tests/filesystem",
        "tests/search",
        "tests/shared/sandbox tests/shared/files tests/shared/documents",
    ],
)
def test_the_suite_passes(wine, suite):
    offline = {"UV_OFFLINE": "1", "UV_NO_INDEX": "1", "UV_FIND_LINKS": f"Z:{wine.wheels}"}
    options = "-q", "--tb=short", "--timeout=600", "-p", "no:cacheprovider"
    wine.python("-m", "pytest", *options, *suite.split(), env=offline)
