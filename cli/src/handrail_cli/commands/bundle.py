"""`bundle`: an extension that Claude Desktop installs with one click."""

import json
import re
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import click
import tomlkit

from handrail_cli import bundling
from handrail_cli.bundling.manifest import ENTRY_POINT, Setting, manifest_for
from handrail_cli.installing.environments import run_uv
from handrail_cli.installing.servers import handrail_server_named, read_project
from handrail_cli.origin import SERVERS, find_origin, source_option
from handrail_cli.scaffold import server_folder
from handrail_cli.terminal import Exit, Failure, say

_SCRIPTS = Path(bundling.__file__).parent
_PIN = re.compile(r"^[\w.-]+==[^\\\r\n]+", re.MULTILINE)  # a version and its marker, but no hash


@click.command()
@click.argument("server")
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.  [default: NAME.mcpb]",
)
@source_option
def bundle(server: str, output: Path | None, source: str | None) -> None:
    """Build an .mcpb for Claude Desktop, with the server's settings as fields to fill in.

    SERVER is one of Handrail's, or the folder of a project that `handrail new` made.

    Example: handrail bundle filesystem
    """
    with find_origin(source).packages() as packages, tempfile.TemporaryDirectory() as temporary:
        if name := handrail_server_named(server):
            package, pins = packages.path_of(name), packages.pins()
            pyproject = read_project(package if package.is_dir() else server_folder(name))
        elif ((package := Path(server).expanduser().resolve()) / "pyproject.toml").is_file():
            pyproject = read_project(package)
            pins = run_uv("export", "--no-dev", "--no-hashes", cwd=package)
        else:
            raise Failure(
                Exit.USAGE, f"{server!r} is no project, nor one of: {', '.join(SERVERS)}."
            )

        folder = Path(temporary)
        files = _write_contents(folder, pyproject, [packages.path_of("core"), package], pins)
        output = output or Path(f"{pyproject['project']['name']}.mcpb")
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
            for file in files:
                archive.write(file, file.relative_to(folder))
    say(f"Wrote {output}. Open it with Claude Desktop.")


def _write_contents(
    folder: Path, pyproject: dict[str, Any], packages: list[Path], pins: str
) -> list[Path]:
    """Write the bundle's files into a folder, and return them."""
    (folder / "wheels").mkdir()
    for package in packages:
        if package.is_file():
            shutil.copy(package, folder / "wheels")
        else:
            run_uv("build", "--wheel", "--no-sources", "-o", "wheels", package, cwd=folder)
    wheels = sorted(folder.glob("wheels/*.whl"))
    (folder / "pyproject.toml").write_text(_host_project(pyproject, wheels, pins), "utf-8")
    shutil.copy(_SCRIPTS / "entry.py", folder / ENTRY_POINT)

    # This installs the bundle as the host will, so one that cannot be installed is never written.
    module = next(iter(pyproject["project"]["scripts"].values()))
    package_name = re.split(r"[.:]", module)[0]
    described = run_uv(
        "run", "--project", folder, _SCRIPTS / "describe.py", package_name, cwd=folder
    )
    manifest = manifest_for(pyproject, [Setting(**fields) for fields in json.loads(described)])
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2), "utf-8")
    return [folder / "manifest.json", folder / "pyproject.toml", folder / ENTRY_POINT, *wheels]


def _host_project(pyproject: dict[str, Any], wheels: list[Path], pins: str) -> str:
    """Return the `pyproject.toml` from which the host installs the wheels and the pins."""
    sources = {wheel.name.partition("-")[0]: {"path": f"wheels/{wheel.name}"} for wheel in wheels}
    project = {
        "name": "bundle",
        "version": "0",
        "requires-python": pyproject["project"].get("requires-python", ">=3.11"),
        "dependencies": list(sources),
    }
    settings = {
        "compile-bytecode": True,
        "constraint-dependencies": [pin.strip() for pin in _PIN.findall(pins)],
        "sources": sources,
    }
    return tomlkit.dumps({"project": project, "tool": {"uv": settings}})
