"""Where this copy of Handrail came from, so that its sibling packages can come from there too.

Their names alone are never enough: on a public index they are not ours.
"""

import importlib.metadata
import json
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import click

from handrail_cli.terminal import Exit, Failure

SERVERS = ("filesystem", "postgres", "browser", "github", "weather", "search")

source_option = click.option(
    "--source",
    metavar="PLACE",
    help="Handrail's git URL, checkout, or folder of wheels.  [default: where this came from]",
)


@dataclass(frozen=True)
class Origin:
    """Where Handrail's packages are: at a git URL, or in a checkout or a folder of wheels."""

    git: str | None = None
    revision: str | None = None
    folder: Path = Path()

    def uvx_arguments(self, server: str) -> list[str]:
        """Return the arguments that tell uvx where to get a server."""
        if self.git or (self.folder / ".git").exists():
            url = self.git or self.folder.as_uri()
            if self.revision:
                url += f"@{self.revision}"
            return ["--from", f"git+{url}#subdirectory=servers/{server}"]
        if (package := self.folder / "servers" / server).is_dir():
            return ["--from", str(package)]
        return ["--from", self._wheel(server), "--with", self._wheel("core")]

    def core_source(self) -> dict[str, str | bool]:
        """Return the core's entry for a project's `[tool.uv.sources]`."""
        if self.git:
            pinned = {"rev": self.revision} if self.revision else {}
            return {"git": self.git, "subdirectory": "shared", **pinned}
        if (core := self.folder / "shared").is_dir():
            return {"path": str(core), "editable": True}
        return {"path": self._wheel("core")}

    def _wheel(self, package: str) -> str:
        """Return the newest wheel of a package in the folder."""
        if not (wheels := sorted(self.folder.glob(f"handrail_{package}-*.whl"))):
            raise Failure(Exit.USAGE, f"{self.folder} has no handrail-{package}. Pass --source.")
        return str(wheels[-1])


def find_origin(given: str | None) -> Origin:
    """Return the origin that `--source` names, or else the one that this command came from."""
    if given and "://" in given:
        return Origin(git=given.removeprefix("git+"))
    if given:
        return Origin(folder=Path(given).resolve())
    # Installers record this for whatever did not come from an index (PEP 610).
    recorded = importlib.metadata.distribution("handrail-cli").read_text("direct_url.json")
    if not recorded:
        raise Failure(Exit.USAGE, "It is not known where Handrail came from. Pass --source.")
    record = json.loads(recorded)
    if "vcs_info" in record:
        return Origin(record["url"], record["vcs_info"].get("requested_revision"))
    return Origin(folder=Path(url2pathname(urlsplit(record["url"]).path)).parent)
