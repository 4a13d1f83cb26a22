"""Jupyter notebooks: each cell's source and its output as text, without the pictures."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any

from handrail_core.documents.parsers.result import (
    Content,
    Parsed,
    check_number,
    not_shown,
    pictures_not_shown,
)

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif")
_TEXT_TYPES = ("text/markdown", "text/plain", "text/latex")

Cell = dict[str, Any]


def parse(data: bytes) -> Parsed:
    """Open a notebook."""
    cells = _cells(data)
    picture_numbers: list[range] = []
    for cell in cells:
        first = picture_numbers[-1].stop if picture_numbers else 1
        picture_numbers.append(range(first, first + len(list(_pictures(cell)))))

    def read(index: int) -> Content:
        cell = cells[index]
        text = _joined(cell.get("source") or cell.get("input", ""))
        if cell["cell_type"] == "code":
            text = f"```\n{text}\n```"
        outputs = [_output(one) for one in cell.get("outputs", [])]
        if any(outputs):
            text += "\nOutput:\n" + "\n".join(filter(None, outputs))
        notes = not_shown({"rich output": outputs.count(None)})
        return Content(text, notes + pictures_not_shown(picture_numbers[index]))

    return Parsed("cell", [""] * len(cells), read)


def picture(data: bytes, number: int) -> bytes:
    """Return one of a notebook's plots or attached pictures."""
    pictures = [one for cell in _cells(data) for one in _pictures(cell)]
    check_number(number, len(pictures), "picture")
    return base64.b64decode(pictures[number - 1])


def _cells(data: bytes) -> list[Cell]:
    notebook = json.loads(data)
    sheets = notebook.get("worksheets", [notebook])  # version 3 had this further level
    return [cell for sheet in sheets for cell in sheet["cells"]]


def _joined(text: str | list[str]) -> str:
    return "".join(text).rstrip("\n")


def _pictures(cell: Cell) -> Iterator[str]:
    outputs = [output.get("data", {}) for output in cell.get("outputs", [])]
    for forms in [*cell.get("attachments", {}).values(), *outputs]:
        yield from [_joined(forms[kind]) for kind in _PICTURE_TYPES if kind in forms][:1]


def _output(output: Cell) -> str | None:
    """Return an output as text, or None if it has only forms that cannot be shown."""
    forms = output.get("data", {})
    if "traceback" in output:
        lines = output["traceback"] or [f"{output['ename']}: {output['evalue']}"]
        return _COLOUR.sub("", "\n".join(lines))
    if "text" in output:
        return _COLOUR.sub("", _joined(output["text"]))
    text = next((_joined(forms[kind]) for kind in _TEXT_TYPES if kind in forms), None)
    if "text/html" in forms and (text is None or text.startswith("<")):  # only an object's name
        from handrail_core.documents.parsers.markup import to_markdown  # noqa: PLC0415  (slow)

        return to_markdown(_joined(forms["text/html"]), css="").strip() or None
    return "" if text is None and any(kind in forms for kind in _PICTURE_TYPES) else text
