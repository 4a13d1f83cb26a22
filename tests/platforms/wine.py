"""Windows' Python under Wine, with Handrail's wheels installed. `needs.sh` prepares it."""

import os
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.clients import REPOSITORY
from tests.support.network import only_loopback

# Wine's programs need pipes on all three streams, and a file or /dev/null will not do.
_THROUGH_PIPES = 'set -o pipefail; cat /dev/null | wine "$@" 2>&1 | cat'


class Wine:
    def __init__(self, folder):
        """Make a copy of the prepared Windows in `folder`, so that tests can run side by side."""
        prepared = Path(os.environ["HANDRAIL_TOOLS"], "wine")
        self.prefix = folder / "prefix"
        self.wheels = folder / "wheels"
        # A copy with no `.venv`. Windows' uv would remove that, and Wine would then follow its
        # link and delete this machine's Python.
        self.checkout = folder / "checkout"
        shutil.copytree(
            REPOSITORY, self.checkout, ignore=shutil.ignore_patterns(".?*", "__pycache__")
        )
        subprocess.run(["cp", "-a", prepared / "prefix", self.prefix], check=True)
        shutil.copytree(prepared / "wheels", self.wheels)
        build = ["uv", "build", "-q", "--wheel", "--all-packages", "-o", self.wheels]
        subprocess.run(build, cwd=REPOSITORY, check=True)
        self.variables = {
            "WINEPREFIX": str(self.prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml=;winedbg.exe=d",
            "WINEPATH": r"C:\python;C:\python\Scripts;C:\python\Library\bin",
            "LANG": "C.UTF-8",
        }

    def run(self, *command, env=None):
        """Run a Windows program in the checkout's copy, and return its output."""
        env = {"PATH": os.environ["PATH"], "HOME": str(self.prefix)} | self.variables | (env or {})
        finished = subprocess.run(
            ["bash", "-c", _THROUGH_PIPES, "wine", *map(str, command)],
            cwd=self.checkout,
            env=env,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        assert finished.returncode == 0, finished.stdout[-30_000:]
        return finished.stdout

    def python(self, *arguments, **options):
        return self.run("C:/python/python.exe", *arguments, **options)

    def install_handrail(self):
        """Install the wheels with Windows' own pip, which writes each command's `.exe`."""
        ours = [f"Z:{wheel}" for wheel in self.wheels.glob("handrail_*.whl")]
        self.python("-m", "pip", "install", "-q", "--no-index", "--no-deps", *ours)

    def wrap(self, program, folder, *arguments, **variables):
        """Write a script that a Linux test can start in place of one of our Windows commands."""
        settings = [f"{name}={value}" for name, value in (self.variables | variables).items()]
        # Behind the launcher, as it is installed. Node also needs the Windows pipes that it makes.
        launcher = "C:/python/Scripts/handrail.exe", "run", "--"
        command = ["env", *settings, "wine", *launcher, program, *arguments]
        (script := folder / program).write_text(
            f'#!/bin/bash\nexec {shlex.join(command)} "$@" 2> >(cat >&2)\n'
        )
        script.chmod(0o755)
        return script


@contextmanager
def running_wine(folder):
    """Yield a Wine with Handrail installed, in a namespace with only loopback."""
    wine = Wine(folder)
    env = os.environ | wine.variables | {"HOME": str(wine.prefix)}
    with only_loopback():
        try:
            subprocess.run(["wineserver", "--persistent"], env=env, check=True)
            # Wine's own services start now, or they would hold the first program's pipes open.
            quiet = subprocess.DEVNULL
            subprocess.run(["wine", "wineboot"], env=env, stdout=quiet, stderr=quiet, check=True)
            wine.install_handrail()
            yield wine
        finally:
            subprocess.run(["wineserver", "--kill"], env=env, check=False)  # only this prefix's
            subprocess.run(["wineserver", "--wait"], env=env, check=False)
            shutil.rmtree(folder, ignore_errors=True)
