"""`new`: a standalone project from the template."""

import importlib.metadata
import keyword
import re
import shutil
import sys
from pathlib import Path

import click
import tomlkit

from handrail_cli.origin import Origin, find_origin, source_option
from handrail_cli.terminal import Exit, Failure, say

_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
_COPIED = ("pyproject.toml", "README.md", "src/**/*.py", "src/**/py.typed", "tests/*.py")


@click.command()
@click.argument("name")
@source_option
def new(name: str, source: str | None) -> None:
    """Start your own server in ./NAME, with its tests.

    Example: handrail new notes && cd notes && uv run pytest
    """
    project = re.sub(r"[\s_]+", "-", name.strip().lower())
    module = project.replace("-", "_")
    if not _NAME.fullmatch(project):
        raise Failure(
            Exit.USAGE, "NAME takes letters, digits and hyphens, and starts with a letter."
        )
    taken = {
        *sys.stdlib_module_names,
        *importlib.metadata.packages_distributions(),
        "pytest",
        "tests",
    }
    if keyword.iskeyword(module) or module in taken:
        raise Failure(Exit.USAGE, f"Python already uses {module!r}. Try mcp-server-{project}.")

    short = project.removeprefix("mcp-server-").removeprefix("handrail-")
    renames = {
        "mcp-server-template": f"mcp-server-{short}",
        "handrail-template": project,
        "handrail_template": module,
        '"template"': f'"{short}"',
    }
    files = _renamed_template(renames)
    files["pyproject.toml"] = _standalone(files["pyproject.toml"], find_origin(source))
    files[".gitignore"] = ".venv/\n__pycache__/\ndist/\n"

    folder = Path(name.strip())
    folder.mkdir()
    try:
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, "utf-8")
    except OSError:
        shutil.rmtree(folder)
        raise
    there = f'"{folder}"' if " " in str(folder) else folder
    say(f"Made {folder}. Next:\n  cd {there}\n  uv run pytest\n  edit src/{module}/server.py")


def _renamed_template(renames: dict[str, str]) -> dict[str, str]:
    package = Path(__file__).parents[1]
    packed, in_checkout = package / "template", package.parents[2] / "servers" / "template"
    template = packed if packed.is_dir() else in_checkout

    def rename(text: str) -> str:
        text = re.sub(r"<!-- .*? -->\n", "", text)  # the marks of our generated tables
        return re.sub("|".join(renames), lambda found: renames[found[0]], text)

    return {
        rename(path.relative_to(template).as_posix()): rename(path.read_text("utf-8"))
        for pattern in _COPIED
        for path in template.glob(pattern)
    }


def _standalone(pyproject: str, origin: Origin) -> str:
    # Under some names the two scripts are one.
    pyproject = re.sub(r"^(.+\n)\1", r"\1", pyproject, flags=re.MULTILINE)
    source = tomlkit.inline_table()
    source.update(origin.core_source())
    return pyproject.replace("{ workspace = true }", source.as_string())
