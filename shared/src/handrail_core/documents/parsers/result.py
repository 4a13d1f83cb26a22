"""What every parser returns, and the pieces of Markdown that they share."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from handrail_core.errors import InvalidInputError
from handrail_core.output import count

_LINE_BREAKS = re.compile(r"\s*[\n\r\v\f\x85\u2028\u2029]\s*")


@dataclass
class Content:
    """The text of one part, and notes on what it leaves out."""

    text: str
    notes: list[str] = field(default_factory=list)
    is_whole: bool = True


@dataclass
class Parsed:
    """An open document, whose parts are converted one at a time."""

    unit: str
    names: list[str]
    """One for each part. Only a sheet's is not empty."""
    read: Callable[[int], Content]
    notes: list[str] = field(default_factory=list)


def not_shown(counts: Mapping[str, int]) -> list[str]:
    """Return a note that counts what is left out, or no note if nothing is."""
    listed = ", ".join(count(number, noun) for noun, number in counts.items() if number)
    return [f"Not shown: {listed}."] if listed else []


def pictures_not_shown(numbers: Iterable[int]) -> list[str]:
    """Return a note with the numbers by which a part's pictures can be had, if it has any."""
    listed = ", ".join(map(str, sorted(numbers)))
    return [f"Not shown: picture {listed}."] if listed else []


def changes_accepted(changes: int) -> list[str]:
    """Return a note that counts the tracked changes, if there are any."""
    return [f"Shown with {count(changes, 'tracked change')} accepted."] if changes else []


def needs_password() -> InvalidInputError:
    """Return the error for a file that is encrypted."""
    return InvalidInputError("it is encrypted.", "Save a copy of it without its password.")


def check_number(number: int, total: int, noun: str) -> None:
    """Refuse the number of a page or a picture that does not exist."""
    if not 1 <= number <= total:
        raise InvalidInputError(f"there is no {noun} {number}: the file has {count(total, noun)}.")


def table_row(cells: Iterable[str]) -> str:
    """Write one row on one line."""
    return "|".join(map(_cell, cells))


def _cell(text: str) -> str:
    text = text.strip().replace("|", r"\|")
    return text if text.isprintable() else _LINE_BREAKS.sub("<br>", text)


def table(rows: Sequence[Sequence[str]]) -> str:
    """Write a Markdown table without padding. Every row gets the same number of cells."""
    width = max(map(len, rows), default=0)
    if not width:
        return ""
    lines = [f"|{table_row([*row, *[''] * (width - len(row))])}|" for row in rows]
    lines.insert(1, "|-" * width + "|")
    return "\n".join(lines)
