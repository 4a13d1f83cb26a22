"""Writes what the look of a text means: raised, lowered, struck out, or set in a font of signs."""

import functools
import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

RAISED = 1
LOWERED = -1
SHIFTS = {"superscript": RAISED, "subscript": LOWERED}
"""By the names that Word and Excel use."""
PRIVATE_SIGNS = range(0xF020, 0xF100)
"""A font of signs has each one twice: at a letter's code, and here."""

_SMALL = "0123456789+-\N{MINUS SIGN}"
_SMALL_FORMS = {
    RAISED: str.maketrans(_SMALL, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻"),
    LOWERED: str.maketrans(_SMALL, "₀₁₂₃₄₅₆₇₈₉₊₋₋"),
}
_SIGN_FONT = re.compile(
    r"(?:[A-Z]{6}\+)?(Symbol|Webdings|Wingdings)[ -]?([23]?)(?:MT|-Regular|Regular)?"
)


class Effects(NamedTuple):
    """The parts of a text's look that change its meaning."""

    shift: int = 0
    is_struck: bool = False
    sign_font: str = ""
    """As `sign_font` returns it."""

    def write(self, text: str) -> str:
        """Write a text that has these effects."""
        if self.sign_font:
            text = text.translate(_signs(self.sign_font))
        if self.shift:
            text = _shifted(text, self.shift)
        return struck(text) if self.is_struck else text


PLAIN = Effects()


def write_runs(runs: Iterable[tuple[str, Effects]]) -> str:
    """Write pieces of text. Neighbours with the same effects share their marks."""
    groups = itertools.groupby(runs, key=lambda run: run[1])
    return "".join(effects.write("".join(text for text, _ in group)) for effects, group in groups)


def superscript(text: str) -> str:
    """Write raised text, so that 10⁶ is not read as 106."""
    return _shifted(text, RAISED)


def subscript(text: str) -> str:
    """Write lowered text."""
    return _shifted(text, LOWERED)


def _shifted(text: str, shift: int) -> str:
    core = text.strip()
    if not core.strip(_SMALL):
        return text.translate(_SMALL_FORMS[shift])
    return text.replace(core, f"^({core})" if shift == RAISED else f"_({core})")


def struck(text: str) -> str:
    """Write text that is struck out."""
    core = text.strip()
    return text.replace(core, f"~~{core}~~") if core else text


@functools.lru_cache(maxsize=1_000)
def sign_font(name: str) -> str:
    """Return the usual name of a font in which `m` is `μ` or `ü` is `✓`, and nothing for others."""
    found = _SIGN_FONT.fullmatch(name)
    return f"{found[1]} {found[2]}".strip() if found else ""


@functools.cache
def _signs(font: str) -> dict[int, int]:
    """Return the sign that each character of such a font shows."""
    from mammoth.docx.dingbats import dingbats  # noqa: PLC0415  (few files need it)

    signs = {code: sign for (name, code), sign in dingbats.items() if name == font}
    return signs | {private: signs.get(private & 0xFF, private) for private in PRIVATE_SIGNS}
