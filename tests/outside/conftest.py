"""Checks by programs that we did not write. `.ci/run` installs them."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def run_tool():
    if not (folder := os.environ.get("HANDRAIL_TOOLS")):
        pytest.skip("HANDRAIL_TOOLS does not name the outside checkers, which .ci/run installs")
    programs = [Path(folder, "conda/bin"), Path(folder, "npm/node_modules/.bin")]
    path = os.pathsep.join([*map(str, programs), os.environ["PATH"]])

    def run(*command, env=None, cwd=None):
        finished = subprocess.run(
            list(map(str, command)),
            env=os.environ | {"PATH": path} | (env or {}),
            cwd=cwd,
            capture_output=True,
            text=True,
            check=False,
        )
        assert finished.returncode == 0, finished.stdout[-3000:] + finished.stderr[-2000:]
        return finished.stdout

    return run
