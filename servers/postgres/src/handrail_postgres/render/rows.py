"""Writes rows as a compact table or as JSON. Values are quoted where needed, but never changed."""

from collections.abc import Callable, Iterable, Sequence
from json.encoder import encode_basestring as json_string
from typing import NamedTuple

from handrail_core import ReplyBuilder, inert
from handrail_core.output import NOTE_ROOM, byte_size, continuation, count, note, table_row
from handrail_postgres import type_oids
from handrail_postgres.connection.messages import Row
from handrail_postgres.operations.export import Export
from handrail_postgres.operations.rows import READ_AHEAD_BYTES, Result, Window

Column = Sequence[str | None]
LineWriter = Callable[[Result, Sequence[Row]], list[str]]
"""Writes one line for each row, given the result that has their columns."""

# A JSON number holds these exactly. A bigint or a numeric could lose digits, so it is a string.
_JSON_NUMBER_TYPES = {type_oids.SMALLINT, type_oids.INTEGER, type_oids.OID, *type_oids.FLOATS}
_NOT_JSON_NUMBERS = {"NaN", "Infinity", "-Infinity", "-0"}
_JSON_BOOLEANS = {"t": "true", "f": "false", None: "null"}
# Values of these types may start with a bracket, but cannot look like one of our notes.
_BRACKETED_TYPES = {*type_oids.JSONS, *type_oids.RANGES}
# In a column's values joined by bars, these show that some value may need quotes.
_SIGNS_OF_AMBIGUITY = ("||", '|"', "|[", "| ", " |", "|NULL|")
_ROW_COUNT_NOTE_BYTES = 20
_CUT_MARK = "…"


class Page(NamedTuple):
    """The blocks of text of one reply, and how many rows they show."""

    blocks: list[str]
    shown: int


def as_table(result: Result, window: Window) -> Page:
    """Return one block of text: a header, the rows that fit, and notes."""
    header = table_row(name for name, _ in result.columns)
    lines, notes = _fit_rows(result, window, _table_lines, byte_size(header))
    if len(lines) != 1 and not _continuation(result, window, len(lines)):
        notes.append(note(count(len(lines), "row")))
    return Page(["\n".join([header, *lines, *notes])], len(lines))


def as_json(result: Result, window: Window) -> Page:
    """Return a JSON array of objects. Each note is a separate block, so that the JSON is valid."""
    lines, notes = _fit_rows(result, window, _json_lines, header_bytes=0)
    return Page(["[" + "\n".join(lines).removesuffix(",") + "]", *notes], len(lines))


def exported(export: Export) -> str:
    """Return the reply for a result that was written to a file."""
    lines = [
        f"Wrote {count(export.rows, 'row')} ({count(export.size, 'byte')}) to {inert(export.path)}",
        f"Columns: {table_row(export.columns)}",
        note("Text that a spreadsheet would run as a formula has ' before it.", export.caveat),
    ]
    return "\n".join(lines)


def _fit_rows(
    result: Result, window: Window, write_lines: LineWriter, header_bytes: int
) -> tuple[list[str], list[str]]:
    """Return the lines of the rows that fit a reply, and the notes on what is missing."""
    notes = [note(result.caveat)] if result.caveat else []
    # If the header alone nearly fills a reply, keep room for rows and let the core page the text.
    room = max(window.max_bytes - header_bytes - sum(map(byte_size, notes)), window.max_bytes // 2)
    # Only the first row can be huge. Cut it before quoting, which could multiply its size.
    first_row = [_cut_values(row, window.max_bytes) for row in result.rows[:1]]
    lines = write_lines(result, first_row + result.rows[1:])

    whole = ReplyBuilder(room)
    if not _continuation(
        result, window, len(lines)
    ):  # then the last note is only a short count of the rows
        whole.bytes_left = room - _ROW_COUNT_NOTE_BYTES
    if not whole.fits("\n".join(lines)):
        lines = lines[: ReplyBuilder(room).add_rows(lines)]
        if lines and byte_size(lines[0]) > room - NOTE_ROOM:
            row_room = max(room - 2 * NOTE_ROOM, room // 4)  # two notes may follow
            line, cut_note = _cut_first_row(result, write_lines, row_room)
            lines = [line]
            notes.append(cut_note)

    if last_note := _continuation(result, window, len(lines)):
        notes.append(last_note)
    return lines, notes


def _continuation(result: Result, window: Window, shown: int) -> str:
    """Return the note that says how to get the rows after those shown, if there are any."""
    offset = window.offset + shown
    rows = count(shown, "row")
    if result.keeps_rows_after(shown):
        total = ""
        if result.rows_left and not result.is_cut_at_limit:
            total = f" of {window.offset + result.rows_left:,}"
        return continuation(
            f"{rows}{total} shown; there are more", cursor=result.cursor, offset=offset
        )
    if result.is_cut_at_limit:
        reason = "cut at limit; there are more"
    elif result.rows_left is None:
        reason = f"the last that were kept (up to {READ_AHEAD_BYTES >> 20} MB); there are more"
    else:
        return ""
    again = "Going on runs the statement again, which is exact only with a unique ORDER BY"
    return continuation(f"{rows} shown, {reason}. {again}", offset=offset)


def _cut_first_row(result: Result, write_lines: LineWriter, room: int) -> tuple[str, str]:
    """Return the first row's line with its long values cut to fit, and a note that says so."""
    row = result.rows[0]
    max_chars = room
    while True:
        [line] = write_lines(result, [_cut_values(row, max_chars)])
        if byte_size(line) <= room or max_chars <= 1:
            break
        max_chars = max_chars * 3 // 4
    lengths = [len(value or "") for value in row]
    longest = max(lengths)
    name, _ = result.columns[lengths.index(longest)]
    return line, note(
        f"Values over {max_chars:,} characters are cut at {_CUT_MARK};",
        f"{inert(name)} has {longest:,}.",
        f"Read on with substr(column::text, {max_chars + 1}).",
    )


def _cut_values(row: Row, max_chars: int) -> Row:
    """Keep exactly the first `max_chars` characters of each longer value, and mark the cut."""
    return [
        value[:max_chars] + _CUT_MARK if value and len(value) > max_chars else value
        for value in row
    ]


def _by_column(result: Result, rows: Sequence[Row]) -> Iterable[tuple[Column, int]]:
    """Return the values of each column, with the OID of its type."""
    types = [type_oid for _, type_oid in result.columns]
    return zip(zip(*rows, strict=True), types, strict=True)


def _table_lines(result: Result, rows: Sequence[Row]) -> list[str]:
    """Write each row as cells between bars."""
    if not rows or not result.columns:
        return [""] * len(rows)
    columns = []
    for index, (values, type_oid) in enumerate(_by_column(result, rows)):
        # Only the start of a line can be mistaken for one of our notes.
        quote_brackets = index == 0 and type_oid not in _BRACKETED_TYPES
        columns.append(_table_cells(values, type_oid, quote_brackets=quote_brackets))
    return list(map("|".join, zip(*columns, strict=True)))


def _table_cells(values: Column, type_oid: int, *, quote_brackets: bool) -> list[str]:
    """Return the cells of one column."""
    if type_oid not in type_oids.NEVER_FREE_TEXT and _may_need_quotes(values):
        return [_table_cell(value, quote_brackets=quote_brackets) for value in values]
    return ["NULL" if value is None else value for value in values]


def _may_need_quotes(values: Column) -> bool:
    """Check a whole column at once, which is much quicker than checking each value."""
    texts = [value for value in values if value is not None]
    joined = f"|{'|'.join(texts)}|"
    holds_a_bar = joined.count("|") > len(texts) + 1
    is_ambiguous = any(sign in joined for sign in _SIGNS_OF_AMBIGUITY)
    return holds_a_bar or is_ambiguous or not joined.isprintable()


def _table_cell(value: str | None, *, quote_brackets: bool) -> str:
    """Return a value as it is, or as a JSON string if the bare text could be misread."""
    if value is None:
        return "NULL"
    if not value.isprintable():
        return inert(value)
    if value in ("", "NULL") or "|" in value or value.startswith('"') or value.endswith(" "):
        return json_string(value)
    if quote_brackets and value.lstrip().startswith("["):
        return json_string(value)
    return value


def _json_lines(result: Result, rows: Sequence[Row]) -> list[str]:
    """Write each row as a JSON object, followed by a comma."""
    if not rows or not result.columns:
        return ["{},"] * len(rows)
    keys = (json_string(name).replace("%", "%%") for name in _unique_names(result))
    template = "{" + ",".join(f"{key}:%s" for key in keys) + "},"
    columns = [_json_cells(values, type_oid) for values, type_oid in _by_column(result, rows)]
    return [template % cells for cells in zip(*columns, strict=True)]


def _json_cells(values: Column, type_oid: int) -> list[str]:
    """Return the JSON text of each value of one column."""
    if type_oid == type_oids.BOOLEAN:
        return [_JSON_BOOLEANS[value] for value in values]
    write = _json_number if type_oid in _JSON_NUMBER_TYPES else json_string
    return ["null" if value is None else write(value) for value in values]


def _json_number(text: str) -> str:
    """Return a number's text as it is, or in quotes if JSON has no such number."""
    return f'"{text}"' if text in _NOT_JSON_NUMBERS or _CUT_MARK in text else text


def _unique_names(result: Result) -> list[str]:
    """Return the columns' names with no repeats: a second `id` becomes `id_2`."""
    real_names = {name for name, _ in result.columns}
    used: set[str] = set()
    unique = []
    for name, _ in result.columns:
        key = name
        number = 1
        while key in used or (key != name and key in real_names):
            number += 1
            key = f"{name}_{number}"
        used.add(key)
        unique.append(key)
    return unique
