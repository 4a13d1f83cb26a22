"""The files of a new project: a renamed copy of one of Handrail's servers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from handrail_cli.origin import Origin

_COPIED = ("pyproject.toml", "README.md", "src/**/*", "tests/*.py")
_RENAMED_SUFFIXES = (".py", ".toml", ".md")
_GITIGNORE = ".venv/\n__pycache__/\ndist/\n"

# What each server needs on its command line to start, as Python source for the first test.
_START_ARGUMENTS = {
    "filesystem": "[str(tmp_path)]",
    "search": "[str(tmp_path)]",
    "postgres": '["postgresql://localhost/example"]',
}
_FIRST_TEST = """\
import sys

import pytest
from handrail_core.testing import refused
from mcp import Client, StdioServerParameters


@pytest.mark.anyio
async def test_the_server_starts_and_checks_arguments(tmp_path):
    arguments = {arguments}
    command = StdioServerParameters(
        command=sys.executable,
        args=["-m", "{module}", *arguments],
        env={{"XDG_STATE_HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}},
    )
    async with Client(command) as client:
        assert client.server_info.name == "{server}"
        tools = (await client.list_tools()).tools
        assert "unknown argument" in await refused(client, tools[0].name, misspelled=1)
"""


@dataclass(frozen=True)
class Names:
    """What a new project is called."""

    project: str

    @property
    def module(self) -> str:
        """The name of its Python package."""
        return self.project.replace("-", "_")

    @property
    def server(self) -> str:
        """What its server calls itself."""
        return self.project.removeprefix("mcp-server-").removeprefix("handrail-")


def project_files(original: str, names: Names, origin: Origin) -> dict[str, bytes]:
    """Return the content of each file of the new project, by its path.

    `original` is the server to copy, and `origin` is where the project will get the core.
    """
    files = {".gitignore": _GITIGNORE.encode()}
    folder = server_folder(original)
    for path in _copied_files(folder):
        relative = path.relative_to(folder).as_posix()
        if path.suffix not in _RENAMED_SUFFIXES:
            files[_rename(relative, original, names)] = path.read_bytes()
            continue
        text = path.read_text("utf-8")
        if relative == "pyproject.toml":
            text = _standalone(text, original, origin)
        if relative == "README.md":
            text = re.sub(r"<!-- .*? -->\n", "", text)  # the marks of our generated tables
        files[_rename(relative, original, names)] = _rename(text, original, names).encode()

    # The real servers' tests are in Handrail's own suite, with their databases and fakes.
    first_test = _FIRST_TEST.format(
        arguments=_START_ARGUMENTS.get(original, "[]"), module=names.module, server=names.server
    )
    files.setdefault("tests/test_server.py", first_test.encode())
    return files


def server_folder(server: str) -> Path:
    """Return a server's folder: packed in this package's wheel, or else in the checkout."""
    package = Path(__file__).parent
    packed = package / "servers" / server
    return packed if packed.is_dir() else package.parents[2] / "servers" / server


def _copied_files(folder: Path) -> Iterator[Path]:
    """Yield the files of a server that its copy needs."""
    for pattern in _COPIED:
        for path in folder.glob(pattern):
            if path.is_file() and path.suffix != ".pyc":
                yield path


def _rename(text: str, original: str, names: Names) -> str:
    """Replace the original's names with the new project's, all in one pass."""
    renames = {
        f"mcp-server-{original}": f"mcp-server-{names.server}",
        f"handrail-{original}": names.project,
        f"handrail_{original}": names.module,
    }
    text = re.sub("|".join(renames), lambda found: renames[found[0]], text)
    return re.sub(rf'(\bServer\(\s*)"{original}"', rf'\1"{names.server}"', text)


def _standalone(pyproject: str, original: str, origin: Origin) -> str:
    """Rewrite a `pyproject.toml` so that it builds and tests outside Handrail's workspace."""
    document: Any = tomlkit.loads(pyproject)
    # One command is enough, and under some names the two would be the same.
    del document["project"]["scripts"][f"handrail-{original}"]
    core = tomlkit.inline_table()
    core.update(origin.core_source())
    document["tool"]["uv"]["sources"]["handrail-core"] = core
    document["dependency-groups"] = {"dev": ["pytest"]}
    return tomlkit.dumps(document)
