"""The styles of an OpenDocument file: effects, number formats, and the numbers of lists."""

import re
from collections.abc import Iterator

from handrail_core.documents.parsers.archive import Element, attribute, tag_of
from handrail_core.documents.parsers.effects import LOWERED, RAISED, Effects, sign_font
from handrail_core.documents.parsers.numbering import HTML_NUMBER_STYLES, check_mark, spell

_FAMILIES = {"span": "text", "p": "paragraph", "h": "paragraph", "page": "drawing-page"}
_NUMBER_STYLES = (
    "number-style",
    "percentage-style",
    "currency-style",
    "text-style",
    "boolean-style",
)
_MAX_STYLE_DEPTH = 20
_MAX_LEADING_ZEROS = 30


class Styles:
    """The named and the automatic styles. Those of a later root take the place of earlier ones."""

    def __init__(self, roots: list[Element]) -> None:
        self._styles: dict[tuple[str, str], Element] = {}
        self._settings: dict[tuple[str, str], dict[str, str]] = {}
        self._codes: dict[str, str] = {}
        self._counters: dict[str, dict[int, int]] = {}
        self._last_lists: dict[str, str] = {}
        groups = ("{*}styles", "{*}automatic-styles", "{*}font-face-decls")
        for style in (
            one for root in roots for group in root.iterchildren(*groups) for one in group
        ):
            kind = "number" if tag_of(style) in _NUMBER_STYLES else tag_of(style)
            name = "" if kind == "outline-style" else attribute(style, "name")
            self._styles[attribute(style, "family", kind), name] = style

    def of(self, element: Element, default_style: str = "") -> dict[str, str]:
        """Return the settings of an element's style, with those that it inherits."""
        family = _FAMILIES.get(tag_of(element), tag_of(element).removeprefix("covered-"))
        key = family, attribute(element, "style-name", default_style)
        if key not in self._settings:
            self._settings[key] = {
                str(name).rpartition("}")[2]: str(value)
                for style in reversed(list(self._with_parents(*key)))
                for group in (style, *style)
                for name, value in group.items()
            }
        return self._settings[key]

    def _with_parents(self, family: str, name: str) -> Iterator[Element]:
        for _ in range(_MAX_STYLE_DEPTH):
            if (style := self._styles.get((family, name))) is None:
                return
            yield style
            name = attribute(style, "parent-style-name")

    def effects(self, settings: dict[str, str], outer: Effects) -> Effects:
        """Return the effects of a style. What it does not set is as in the text around it."""
        shift, is_struck, font = outer
        if position := settings.get("text-position", "").partition(" ")[0]:
            is_lowered = position.startswith(("sub", "-"))
            shift = LOWERED if is_lowered else RAISED
            if position in ("0", "0%"):
                shift = 0
        line = settings.get("text-line-through-style") or settings.get("text-line-through-type")
        if line:
            is_struck = line != "none"
        if name := settings.get("font-name"):
            family = attribute(self._styles.get(("font-face", name)), "font-family", name)
            font = sign_font(family.strip("'"))
        return Effects(shift, is_struck, font)

    def number_format(self, name: str) -> str:
        """Return a number's style as Excel would write it."""
        if name not in self._codes:
            style = self._styles.get(("number", name))
            sections = []
            for case in () if style is None else style.iterfind("{*}map"):
                condition = attribute(case, "condition").removeprefix("value()").replace("!=", "<>")
                other = self._styles.get(("number", attribute(case, "apply-style-name")))
                sections.append(f"[{condition}]{_number_code(other)}")
            self._codes[name] = ";".join([*sections, _number_code(style)])
        return self._codes[name]

    def begin_list(self, element: Element) -> str:
        """Name the counters of an outermost list. It may go on with those of an earlier one."""
        style = attribute(element, "style-name")
        own = attribute(element, "id") or f"list {len(self._counters)}"
        earlier = attribute(element, "continue-list")
        if not earlier and attribute(element, "continue-numbering") == "true":
            earlier = self._last_lists.get(style, "")
        self._counters[own] = self._counters.get(earlier, {}) if earlier else {}
        self._last_lists[style] = own
        return own

    def next_label(self, item: Element, list_name: str, style_name: str, depth: int) -> str:
        """Count an item of a list, or a heading if no list is named, and return its label."""
        style = self._styles.get(("list-style", style_name) if list_name else ("outline-style", ""))
        levels = {
            int(attribute(one, "level", "1")): one for one in (() if style is None else style)
        }
        level = levels.get(depth)
        counters = self._counters.setdefault(list_name, {})

        def start_of(at: int) -> int:
            return int(attribute(levels.get(at), "start-value", "1"))

        following = counters[depth] + 1 if depth in counters else start_of(depth)
        counters[depth] = int(attribute(item, "start-value") or following)
        for deeper in [at for at in counters if at > depth]:
            del counters[deeper]
        if level is None or tag_of(level).endswith(("bullet", "image")):
            font = attribute(
                None if level is None else level.find("{*}text-properties"), "font-name"
            )
            return (check_mark(attribute(level, "bullet-char"), font) or "-") if list_name else ""

        def number_at(at: int) -> str:
            form = attribute(levels.get(at), "num-format")
            number = counters.setdefault(at, start_of(at))
            return spell(number, HTML_NUMBER_STYLES.get(form, "")) if form else ""

        if pattern := attribute(level, "num-list-format"):  # LibreOffice's own, such as %1%-%2%
            return re.sub(r"%(\d+)%", lambda found: number_at(int(found[1])), pattern)
        first = max(1, depth + 1 - int(attribute(level, "display-levels", "1")))
        numbers = ".".join(filter(None, map(number_at, range(first, depth + 1))))
        return attribute(level, "num-prefix") + numbers + attribute(level, "num-suffix")


def _number_code(style: Element | None) -> str:
    if style is None:
        return ""
    code = ""
    for piece in style:
        text = (piece.text or "").replace('"', "")
        match tag_of(piece):
            case "text" if tag_of(style) == "percentage-style" and "%" in text:
                code += "%"
            case "text" | "currency-symbol":
                code += f'"{text}"'
            case "number":
                code += _digits_code(piece)
            case "scientific-number" | "fraction":
                code += "General"
            case "boolean":
                code += '"TRUE";"TRUE";"FALSE"'
    return code


def _digits_code(number: Element) -> str:
    """Return the digits of a format, with any text between them, such as `000-0000`."""
    least = min(int(attribute(number, "min-integer-digits", "1")), _MAX_LEADING_ZEROS)
    texts = {int(attribute(one, "position", "0")): one.text or "" for one in number}
    places = min(max(least, max(texts, default=0) + 1), _MAX_LEADING_ZEROS)
    code = ""
    for place in reversed(range(places)):
        code += ("0" if place < least else "#") + (f'"{texts[place]}"' if place in texts else "")
    return code + ("," if attribute(number, "display-factor") else "")
