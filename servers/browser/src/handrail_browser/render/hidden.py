"""A snapshot without what is out of sight."""

import re

from handrail_browser.render.text import END_HIDDEN, HIDDEN

_STRETCH = re.compile(rf"(?:\n *)?(?<!\\){HIDDEN}(.*?)(?<!\\){END_HIDDEN}", re.DOTALL)


def in_sight(lines: list[str]) -> str:
    return _STRETCH.sub("", "\n".join(lines))


def without_known(lines: list[str], known: set[str]) -> list[str]:
    """Of the hidden lines, only the new ones stay. What is hidden within a line stays too."""

    def news(stretch: re.Match[str]) -> str:
        if "\n" not in stretch[1]:
            return stretch[0]
        fresh = [line for line in stretch[1].split("\n") if line.strip() and line not in known]
        return "\n".join(["", HIDDEN, *fresh, END_HIDDEN]) if fresh else ""

    return [line for line in _STRETCH.sub(news, "\n".join(lines)).split("\n") if line.strip()]
