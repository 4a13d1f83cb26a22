"""The tests pass with the oldest version of each dependency that the packages allow."""

import os
import subprocess
import sys

import pytest

from tests.contract.test_dependencies import PACKAGES, requirements_of
from tests.support.clients import REPOSITORY

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1500)]
TEST_TOOLS = ["cryptography", "graphql-core", "hypothesis", "jsonschema", "psutil", "pytest"]
TEST_TOOLS += ["pytest-timeout", "trustme"]
# Every server's scenario runs each of its libraries. The quick suites reach the rest of the code.
SCENARIOS = sorted(REPOSITORY.glob("tests/*/test_scenario.py"))
QUICK_SUITES = ["tests/shared", "tests/filesystem", "tests/search", "tests/cli/test_host_files.py"]


def test_the_floors(tmp_path):
    def uv(*arguments):
        subprocess.run(["uv", "-q", *arguments], cwd=tmp_path, check=True)

    python = tmp_path / "venv/bin/python"
    ours = [one for package in PACKAGES for one in requirements_of(package)]
    direct = sorted({str(one) for one in ours if not one.name.startswith("handrail-")})
    uv("venv", "--python", sys.executable, "venv")
    install = "pip", "install", "--python", python, "--only-binary=:all:"
    uv(*install, "--resolution=lowest-direct", *direct)
    uv(*install, *TEST_TOOLS)
    uv(
        "pip",
        "install",
        "--python",
        python,
        "--no-deps",
        *(f"--editable={one}" for one in PACKAGES),
    )

    def pytest_passes(*arguments):
        command = [python, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", *arguments]
        command += [f"--basetemp={tmp_path}/tests", "-W", "ignore::DeprecationWarning"]
        env = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
        run = subprocess.run(
            command, cwd=REPOSITORY, env=env, capture_output=True, text=True, check=False
        )
        assert run.returncode == 0, run.stdout[-6000:] + run.stderr[-2000:]

    pytest_passes(*SCENARIOS)
    pytest_passes("-m", "not slow", *QUICK_SUITES)
