"""Handrail's packages, installed for good: a launch then needs no network, no git and no uv."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from handrail_cli.origin import Packages
from handrail_cli.terminal import Exit, Failure, say

LAUNCHER = "launcher"
"""The environment that holds only `handrail run`, for servers that are not ours."""

_VERSION_FILE = "handrail-version"
_USERS_FILE = "handrail-users"
_UNKNOWN_USER = "?"  # an entry that was printed may have been pasted anywhere


def find_uv() -> str:
    """Return the path of uv. It tells the programs that it runs, since it need not be on PATH."""
    if not (uv := shutil.which(os.environ.get("UV") or "uv")):
        raise Failure(Exit.USAGE, "This needs uv, which is not on PATH.")
    return uv


def run_uv(*arguments: str | Path, cwd: Path) -> str:
    """Run uv and return its output. Its own words explain a failure."""
    command = [find_uv(), *map(str, arguments)]
    finished = subprocess.run(  # noqa: S603
        command, cwd=cwd, capture_output=True, encoding="utf-8", errors="replace", check=False
    )
    if finished.returncode:
        raise Failure(Exit.FAILED, f"uv {arguments[0]} failed.\n{finished.stderr.strip()}")
    return finished.stdout


def script_in(environment: Path, name: str) -> str:
    """Return the path of a command in a virtual environment."""
    relative = f"Scripts/{name}.exe" if sys.platform == "win32" else f"bin/{name}"
    return str(environment / relative)


def _environments_folder() -> Path:
    return platformdirs.user_data_path("handrail", appauthor=False) / "servers"


@dataclass(frozen=True)
class Environment:
    """A virtual environment with the launcher and at most one server. Its path never changes."""

    name: str

    @property
    def folder(self) -> Path:
        """Where it is."""
        return _environments_folder() / self.name

    def program(self, name: str) -> str:
        """Return the path of one of its commands."""
        return script_in(self.folder, name)

    def install(self, packages: Packages) -> None:
        """Install or upgrade it, with bytecode and the tested versions, unless it is current."""
        names = ["core", "cli"] if self.name == LAUNCHER else ["core", "cli", self.name]
        paths = [packages.path_of(name) for name in names]
        pins = packages.pins()
        version = _digest_of(paths, pins)
        version_file = self.folder / _VERSION_FILE
        has_python = Path(self.program("python")).exists()  # the system's may have been removed
        if has_python and version_file.exists() and version_file.read_text("ascii") == version:
            return

        say(f"Installing {self.name} in {self.folder}", err=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        version_file.unlink(missing_ok=True)
        if not has_python:
            python = "--python", sys.executable
            run_uv("venv", "--allow-existing", *python, self.folder, cwd=self.folder)
        (self.folder / "constraints.txt").write_text(pins, "utf-8")
        # uv fetches and builds everything first, so a failure leaves the old version working.
        run_uv(
            *("pip", "install", "--python", self.program("python"), "--exact", "--no-sources"),
            *("--compile-bytecode", "--constraints", "constraints.txt"),
            *(f"--reinstall-package=handrail-{name}" for name in names),
            *paths,
            cwd=self.folder,
        )
        version_file.write_text(version, "ascii")

    def add_user(self, host_file: Path | None) -> None:
        """Remember a host's file that starts a program from here. None is an unknown file."""
        users = {*self._users(), str(host_file or _UNKNOWN_USER)}
        (self.folder / _USERS_FILE).write_text("\n".join(sorted(users)), "utf-8")

    def remove_if_unused(self, still_uses: Callable[[Path], bool]) -> bool:
        """Delete the environment if no host's file starts it any more, and return whether so."""
        if any(user == _UNKNOWN_USER or still_uses(Path(user)) for user in self._users()):
            return False
        shutil.rmtree(self.folder)
        return True

    def _users(self) -> list[str]:
        path = self.folder / _USERS_FILE
        return path.read_text("utf-8").splitlines() if path.exists() else []


def environment_of(program: str) -> Environment | None:
    """Return the environment that a program is in, if it is one of these and still exists."""
    folder = Path(program).parent.parent
    is_ours = folder.parent == _environments_folder() and (folder / _USERS_FILE).exists()
    return Environment(folder.name) if is_ours else None


def _digest_of(packages: list[Path], pins: str) -> str:
    """Return a name for this content of the packages, which are wheels or source folders."""
    digest = hashlib.sha256(pins.encode())
    for package in packages:
        files = [package] if package.is_file() else [package / "pyproject.toml"]
        files += sorted(package.glob("src/**/*"))
        for file in files:
            if file.is_file() and file.suffix != ".pyc":
                digest.update(os.fsencode(file.relative_to(package)) + file.read_bytes())
    return digest.hexdigest()
