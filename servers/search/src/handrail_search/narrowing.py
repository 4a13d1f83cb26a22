"""The glob that narrows a search to some files."""

import os
from collections.abc import Sequence

from handrail_core import NotFoundError
from handrail_core.files.globs import Globs
from handrail_core.sandbox.names import plain_path


def matching(glob: str, roots: Sequence[str], paths: list[str]) -> set[str]:
    """A glob is read below each root, or whole. One that names a folder takes all within."""
    negation, typed = "!" * glob.startswith("!"), plain_path(glob.removeprefix("!"))
    starts = [""] if os.path.isabs(typed) else roots  # noqa: PTH117
    typed = typed.replace(os.sep, "/").rstrip("/")
    within = "**" if typed == "." else f"{typed}/**" if "/" in typed else f"**/{typed}/**"
    globs = Globs.typed([negation + typed, negation + within])
    chosen = set()
    for start in starts:
        inside = (path for path in paths if path.startswith(start and os.path.join(start, "")))  # noqa: PTH118
        below = {path[len(start) :].replace(os.sep, "/").lstrip("/"): path for path in inside}
        chosen |= {below[name] for name in globs.select("", list(below))}
    if paths and not chosen:
        raise NotFoundError(f"no file matches {glob!r}.", "Try a glob such as docs/** or *.py.")
    return chosen
