"""`new`: a standalone project, copied from the template or from one of the servers."""

import importlib.metadata
import keyword
import re
import shutil
import sys
from pathlib import Path

import click

from handrail_cli.origin import SERVERS, find_origin, source_option
from handrail_cli.scaffold import Names, project_files
from handrail_cli.terminal import Exit, Failure, say

_VALID_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")


@click.command()
@click.argument("name")
@click.option(
    "--from",
    "original",
    type=click.Choice(["template", *SERVERS], case_sensitive=False),
    default="template",
    show_default=True,
    help="The server to copy.",
)
@source_option
def new(name: str, original: str, source: str | None) -> None:
    """Start your own server in ./NAME, with its tests.

    Example: handrail new notes && cd notes && uv run pytest
    """
    names = _checked_names(name)
    folder = Path(name.strip())
    _write_project(folder, project_files(original, names, find_origin(source)))
    typed = f'"{folder}"' if " " in str(folder) else folder
    say(f"Made {folder}. Next:\n  cd {typed}\n  uv run pytest\n  edit src/{names.module}/server.py")


def _checked_names(name: str) -> Names:
    """Return the names of the new project, or refuse a name that Python could not import."""
    names = Names(project=re.sub(r"[\s_]+", "-", name.strip().lower()))
    if not _VALID_NAME.fullmatch(names.project):
        raise Failure(
            Exit.USAGE, "NAME takes letters, digits and hyphens, and starts with a letter."
        )
    installed = importlib.metadata.packages_distributions()
    taken = {*sys.stdlib_module_names, *installed, "pytest", "tests"}
    if keyword.iskeyword(names.module) or names.module in taken:
        problem = f"Python already uses {names.module!r}."
        raise Failure(Exit.USAGE, f"{problem} Try mcp-server-{names.project}.")
    return names


def _write_project(folder: Path, files: dict[str, bytes]) -> None:
    """Create a new folder with these files. If that fails, leave nothing behind."""
    folder.mkdir()
    try:
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
    except OSError:
        shutil.rmtree(folder)
        raise
