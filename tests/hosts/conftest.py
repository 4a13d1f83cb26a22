import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def _needs_the_hosts():
    if not os.environ.get("HANDRAIL_TOOLS"):
        pytest.skip("HANDRAIL_TOOLS does not name the hosts, which .ci/run installs")
