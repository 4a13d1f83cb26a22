"""Where this copy of Handrail came from, so that its sibling packages can come from there too.

Their names alone are never enough: on a public index they are not ours.
"""

import importlib.metadata
import json
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import click

from handrail_cli.terminal import Exit, Failure
from handrail_core.redaction import Secrets

SERVERS = ("filesystem", "postgres", "browser", "github", "weather", "search")

source_option = click.option(
    "--source",
    metavar="PLACE",
    help="Handrail's git URL, checkout, or folder of wheels.  [default: where this came from]",
)


@dataclass(frozen=True)
class Packages:
    """Handrail's packages on this disk: in a checkout, or in a folder of wheels."""

    folder: Path

    @property
    def is_checkout(self) -> bool:
        """Whether these are sources."""
        return (self.folder / "shared").is_dir()

    def path_of(self, package: str) -> Path:
        """Return the folder or the newest wheel of `core`, `cli` or a server."""
        if self.is_checkout:
            return self.folder / {"core": "shared", "cli": "cli"}.get(package, f"servers/{package}")
        if not (wheels := sorted(self.folder.glob(f"handrail_{package}-*.whl"))):
            raise Failure(Exit.USAGE, f"{self.folder} has no handrail-{package}. Pass --source.")
        return wheels[-1]

    def pins(self) -> str:
        """Return the versions of all other packages that these were tested with."""
        if self.is_checkout:
            return (self.folder / "constraints.txt").read_text("utf-8")
        return zipfile.Path(self.path_of("cli"), "handrail_cli/constraints.txt").read_text("utf-8")


@dataclass(frozen=True)
class Origin:
    """Where Handrail's packages are: at a git URL, or in a checkout or a folder of wheels."""

    git: str | None = None
    revision: str | None = None
    folder: Path = Path()

    @contextmanager
    def packages(self) -> Iterator[Packages]:
        """Yield the packages. From a git URL, its newest commit is fetched for the while."""
        if not self.git:
            yield Packages(self.folder)
            return
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            _run_git(folder, "init")
            _run_git(folder, "fetch", "--depth=1", "--", self.git, self.revision or "HEAD")
            _run_git(folder, "checkout", "FETCH_HEAD")
            yield Packages(Path(folder))

    def core_source(self) -> dict[str, str | bool]:
        """Return the core's entry for a project's `[tool.uv.sources]`."""
        if self.git:
            pinned = {"rev": self.revision} if self.revision else {}
            return {"git": self.git, "subdirectory": "shared", **pinned}
        packages = Packages(self.folder)
        editable = {"editable": True} if packages.is_checkout else {}
        return {"path": str(packages.path_of("core")), **editable}


def _run_git(folder: str, *arguments: str) -> None:
    if not (git := shutil.which("git")):
        raise Failure(Exit.USAGE, "Handrail came from git, which is not on PATH. Pass --source.")
    finished = subprocess.run([git, *arguments], cwd=folder, capture_output=True, check=False)  # noqa: S603
    if finished.returncode:
        problem = Secrets().mask(finished.stderr.decode(errors="replace").strip())
        raise Failure(Exit.FAILED, f"Handrail could not be fetched.\n{problem}")


def find_origin(given: str | None) -> Origin:
    """Return the origin that `--source` names, or else the one that this command came from."""
    if given and "://" in given:
        return Origin(git=given.removeprefix("git+"))
    if given:
        return Origin(folder=Path(given).expanduser().resolve())
    # Installers record this for whatever did not come from an index (PEP 610).
    recorded = importlib.metadata.distribution("handrail-cli").read_text("direct_url.json")
    if not recorded:
        raise Failure(Exit.USAGE, "It is not known where Handrail came from. Pass --source.")
    record = json.loads(recorded)
    if "vcs_info" in record:
        return Origin(record["url"], record["vcs_info"].get("requested_revision"))
    return Origin(folder=Path(url2pathname(urlsplit(record["url"]).path)).parent)
