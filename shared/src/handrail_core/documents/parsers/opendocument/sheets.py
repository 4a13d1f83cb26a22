"""The sheets of an OpenDocument spreadsheet, written as Excel's are."""

from collections.abc import Iterator

from handrail_core.documents.parsers.archive import Element, attribute
from handrail_core.documents.parsers.cells import cell_text, column_name, merged_note, sheet_text
from handrail_core.documents.parsers.effects import PLAIN
from handrail_core.documents.parsers.opendocument.text import Converter
from handrail_core.documents.parsers.result import Content
from handrail_core.errors import TooLargeError
from handrail_core.workers import MAX_ANSWER_BYTES


def read_sheet(sheet: Element, converter: Converter) -> Content:
    """Return a sheet with its comments and shapes."""
    columns = list(_repeated(sheet.iter("{*}table-column"), "columns"))
    hidden_columns = {index for one, indexes in columns if _is_hidden(one) for index in indexes}
    column_styles = {
        index: attribute(one, "default-cell-style-name")
        for one, indexes in columns
        for index in indexes
    }
    rows: dict[int, dict[int, str]] = {}
    hidden_rows: set[int] = set()
    filled = 0
    merged = []
    attached = []
    for row, indexes in _repeated(sheet.iter("{*}table-row"), "rows"):
        cells: dict[int, str] = {}
        top = indexes.start
        for cell, covered in _repeated(iter(row), "columns"):
            left = covered.start
            attached += [
                f"Comment on {column_name(left)}{top + 1}: {converter.markdown(comment)}"
                for comment in cell.iterfind("{*}annotation")
            ]
            height = int(attribute(cell, "number-rows-spanned", "1"))
            width = int(attribute(cell, "number-columns-spanned", "1"))
            if height * width > 1:
                merged.append(((top, left), (top + height - 1, left + width - 1)))
            if len(cell) or attribute(cell, "value-type") or attribute(cell, "formula"):
                texts = {
                    at: _cell_text(cell, column_styles.get(at, ""), converter) for at in covered
                }
                cells |= {at: text for at, text in texts.items() if text}
        filled += len(cells) * len(indexes)
        if filled > MAX_ANSWER_BYTES:
            raise TooLargeError("a sheet repeats a value in too many cells.")
        if cells:
            rows |= dict.fromkeys(indexes, cells)
            if _is_hidden(row):
                hidden_rows.update(indexes)
    attached += map(
        converter.markdown, sheet.iter("{*}frame", "{*}custom-shape", "{*}rect", "{*}ellipse")
    )
    attached += map(converter.control_text, sheet.iter("{*}control"))
    notes = ["It is hidden."] if converter.styles.of(sheet).get("display") == "false" else []
    text = "\n".join([sheet_text(rows, hidden_rows, hidden_columns), *filter(None, attached)])
    return Content(text, notes + merged_note(merged))


def _cell_text(cell: Element, column_style: str, converter: Converter) -> str:
    """Return a cell's own value. The text that it shows may be rounded, or only `###`."""
    settings = converter.styles.of(cell, column_style)
    effects = converter.styles.effects(settings, PLAIN)
    kind = attribute(cell, "value-type")
    is_error = "error" in cell.values()  # LibreOffice says so in a second `value-type`
    if (number := attribute(cell, "value")) and not is_error:
        code = converter.styles.number_format(settings.get("data-style-name", ""))
        usual = {"percentage": "0%", "currency": f'0" {attribute(cell, "currency")}"'}
        return effects.write(cell_text(float(number), code or usual.get(kind, "")))
    if kind == "date":
        return effects.write(
            attribute(cell, "date-value").replace("T", " ").removesuffix(" 00:00:00")
        )
    lines = [
        converter.markdown(line, effects) if len(line) else effects.write(line.text or "")
        for line in cell.iterfind("{*}p")
    ]
    if not lines and not kind:
        return attribute(cell, "formula").removeprefix("of:")
    saved = (attribute(cell, f"{name}-value") for name in ("string", "time", "boolean"))
    return "\n".join(lines) or "".join(saved)


def _repeated(elements: Iterator[Element], unit: str) -> Iterator[tuple[Element, range]]:
    """Yield each row or column with the indexes that it stands for."""
    start = 0
    for element in elements:
        end = start + int(attribute(element, f"number-{unit}-repeated", "1"))
        yield element, range(start, end)
        start = end


def _is_hidden(row_or_column: Element) -> bool:
    return attribute(row_or_column, "visibility", "visible") != "visible"
