"""The tests pass with the oldest version of each dependency that the packages allow."""

import subprocess
import sys
import tomllib

import pytest

from tests.contract.test_dependencies import PACKAGES, requirements_of
from tests.support.clients import REPOSITORY
from tests.support.processes import run_pytest

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1500)]
GROUPS = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["dependency-groups"]
UNUSED_HERE = ("fusepy", "import-linter", "mypy", "ruff", "types-")
TEST_TOOLS = [tool for tool in GROUPS["dev"] if not tool.startswith(UNUSED_HERE)]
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

    options = f"--basetemp={tmp_path}/tests", "-W", "ignore::DeprecationWarning"
    run_pytest(*options, *SCENARIOS, python=python)
    run_pytest(*options, "-m", "not slow", *QUICK_SUITES, python=python)
