"""The glob that narrows a search to some files."""

import os

from handrail_core import Jail, NotFoundError
from handrail_core.files.globs import Globs
from handrail_core.sandbox.names import plain_path


def files_matching(glob: str, jail: Jail, paths: list[str]) -> set[str]:
    """Return the paths that a glob selects. A glob that names a folder selects all that is in it.

    A relative glob is read below each root. One that starts with `!` selects all the others.
    """
    roots = [root.path for root in jail.roots]
    negation = "!" if glob.startswith("!") else ""
    typed = plain_path(glob.removeprefix("!"))
    starts = [""] if os.path.isabs(typed) else [root.rstrip("/") + "/" for root in roots]  # noqa: PTH117
    typed = typed.rstrip("/")
    patterns = [negation + typed, negation + _everything_inside(typed)]
    globs = Globs.typed(patterns, ignore_case=any(map(jail.ignores_case, roots)))
    chosen = set()
    for start in starts:
        by_relative_path = {
            path.removeprefix(start).lstrip("/"): path for path in paths if path.startswith(start)
        }
        chosen |= {by_relative_path[name] for name in globs.select("", list(by_relative_path))}
    if paths and not chosen:
        raise NotFoundError(f"no file matches {glob!r}.", "Try a glob such as docs/** or *.py.")
    return chosen


def _everything_inside(folder: str) -> str:
    """Return the glob for all that is in a folder. A bare name is found at any depth."""
    if folder == ".":
        return "**"
    return f"{folder}/**" if "/" in folder else f"**/{folder}/**"
