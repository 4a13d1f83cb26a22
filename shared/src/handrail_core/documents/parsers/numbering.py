"""The numbers of lists and headings, which a document does not store as text."""

import re
from collections import defaultdict

from handrail_core.documents.parsers.archive import Element, attribute, value_at
from handrail_core.documents.parsers.effects import Effects, sign_font

HTML_NUMBER_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
"""The names that `spell` takes, by those of HTML and OpenDocument."""

_ROMAN = dict(
    zip(
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        strict=True,
    )
)
_LETTERS = 26
_MAX_SPELLED = 4_000
_CHECK_MARKS = frozenset("🞎🞏☐☑☒✓✔✗✘🗴🗵🗶🗷🗸🗹")


class WordNumbering:
    """Counts through a Word file's lists. Ask for the labels in the order of the paragraphs."""

    def __init__(self, root: Element) -> None:
        kinds = {attribute(one, "abstractNumId"): one for one in root.iter("{*}abstractNum")}
        by_style = {value_at(kind, "styleLink"): name for name, kind in kinds.items()}
        self._levels: dict[str, dict[int, Element]] = {}
        self._counters: dict[str, dict[int, int]] = {}
        self._restarts: dict[str, dict[int, int]] = defaultdict(dict)
        shared_counters: dict[str, dict[int, int]] = defaultdict(dict)
        for instance in root.iterfind("{*}num"):
            list_id = attribute(instance, "numId")
            kind = value_at(instance, "abstractNumId")
            if kind in kinds and (style := value_at(kinds[kind], "numStyleLink")):
                kind = by_style.get(style, kind)
            if kind not in kinds:
                continue
            levels = [*kinds[kind].iter("{*}lvl"), *instance.iter("{*}lvl")]
            self._levels[list_id] = {int(attribute(one, "ilvl", "0")): one for one in levels}
            self._counters[list_id] = shared_counters[kind]
            for override in instance.iterfind("{*}lvlOverride"):
                if start := value_at(override, "startOverride"):
                    self._restarts[list_id][int(attribute(override, "ilvl", "0"))] = int(start)

    def depth_of_style(self, list_id: str, style_id: str) -> int:
        """Return the level of a list that belongs to a style, or else the first."""
        levels = self._levels.get(list_id, {}).items()
        return next(
            (at for at, level in levels if value_at(level, "pStyle", "none") == style_id), 0
        )

    def next_label(self, list_id: str, depth: int) -> str:
        """Count one item, and return its label: `-`, `3.`, `(b)` or `2.1`."""
        levels = self._levels.get(list_id, {})
        if depth not in levels:
            return ""
        counters = self._counters[list_id]

        def start_of(level: int) -> int:
            return int(value_at(levels[level], "start", "0"))

        following = counters[depth] + 1 if depth in counters else start_of(depth)
        counters[depth] = self._restarts[list_id].pop(depth, following)
        for level in levels:
            if level < depth:
                counters.setdefault(level, start_of(level))
            elif level > depth and value_at(levels[level], "lvlRestart") != "0":
                counters.pop(level, None)
        if value_at(levels[depth], "numFmt") == "bullet":
            font = attribute(levels[depth].find("{*}rPr/{*}rFonts"), "ascii")
            return check_mark(value_at(levels[depth], "lvlText"), font) or "-"
        is_all_digits = levels[depth].find("{*}isLgl") is not None

        def number_at(found: re.Match[str]) -> str:
            level = int(found[1]) - 1
            if level not in counters or level not in levels:
                return ""
            return spell(
                counters[level], "" if is_all_digits else value_at(levels[level], "numFmt")
            )

        return re.sub(r"%(\d)", number_at, value_at(levels[depth], "lvlText"))


def check_mark(bullet: str, font: str) -> str:
    """Return a bullet if it is a box, a tick or a cross, which says something."""
    shown = Effects(sign_font=sign_font(font)).write(bullet)
    return shown if shown in _CHECK_MARKS else ""


def spell(number: int, style: str) -> str:
    """Write a number in a style as Word names it, such as `upperRoman`. Others give digits."""
    text = str(number)
    if style == "none":
        text = ""
    elif style == "decimalZero":
        text = text.zfill(2)
    elif style.endswith("Letter") and 0 < number < _MAX_SPELLED:
        repeats, letter = divmod(number - 1, _LETTERS)
        text = chr(ord("a") + letter) * (repeats + 1)
    elif style.endswith("Roman") and 0 < number < _MAX_SPELLED:
        text = ""
        for letters, worth in _ROMAN.items():
            repeats, number = divmod(number, worth)
            text += letters * repeats
    return text.upper() if style.startswith("upper") else text
