"""Rows as a compact table or as JSON. A value is never changed, only quoted where it must be."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from json.encoder import encode_basestring

from handrail_core import inert
from handrail_core.output import NOTE_ROOM, byte_size, count, table_row, take_lines
from handrail_postgres.connection.messages import Row
from handrail_postgres.reading import JSON_TYPES, Result, Window

Column = Sequence[str | None]
Format = Callable[[Result, Sequence[Row]], list[str]]

_BOOLEAN = 16
_JSON_NUMBERS = {21, 23, 26, 700, 701}  # int2, int4, oid, float4, float8: JSON loses none of them
# Numbers, times and UUIDs, whose text never needs quotes.
_PLAIN = {_BOOLEAN, *_JSON_NUMBERS, 20, 1082, 1083, 1114, 1184, 1186, 1266, 1700, 2950}
# JSON and ranges start with a bracket, but cannot pass for one of our notes.
_BRACKETED = {*JSON_TYPES, 3904, 3906, 3908, 3910, 3912, 3926}
_NEEDS_A_LOOK = ("||", '|"', "|[", "| ", " |", "|NULL|")
_NOT_A_NUMBER = {"NaN", "Infinity", "-Infinity", "-0"}
_COUNT_ROOM = 20
_CUT = "…"


def as_table(result: Result, window: Window) -> list[str]:
    header = table_row(name for name, _ in result.columns)
    lines, notes = _fit(result, window, _table_lines, byte_size(header))
    if not notes and len(lines) != 1:
        notes = [f"[{count(len(lines), 'row')}]"]
    return ["\n".join([header, *lines, *notes])]


def as_json(result: Result, window: Window) -> list[str]:
    """An array of objects. Notes come in a block of their own, so that the first is valid JSON."""
    lines, notes = _fit(result, window, _json_lines, 0)
    return ["[" + "\n".join(lines).removesuffix(",") + "]", *notes]


def sample_rows(result: Result, longest: int, leave_out: Callable[[str], bool]) -> list[str]:
    """A header and rows, with long values cut."""
    kept = [not leave_out(name) for name, _ in result.columns]
    shown = Result(list(compress(result.columns, kept)))
    rows = [_shortened(list(compress(row, kept)), longest) for row in result.rows]
    return [table_row(name for name, _ in shown.columns), *_table_lines(shown, rows)]


def _fit(result: Result, window: Window, write: Format, used: int) -> tuple[list[str], list[str]]:
    """The lines that fit a reply, and the notes on what is missing."""
    notes = [f"[{inert(result.caveat)}]"] if result.caveat else []
    # A header that fills a reply by itself leaves the paging to the core.
    room = max(window.max_bytes - used - sum(map(byte_size, notes)), window.max_bytes // 2)
    # Only the first row can be huge: it is cut before it is quoted, which could multiply its size.
    first = [_shortened(row, window.max_bytes) for row in result.rows[:1]]
    lines = write(result, first + result.rows[1:])
    if byte_size("\n".join(lines)) > room - (NOTE_ROOM if result.has_more else _COUNT_ROOM):
        lines = take_lines(lines, room)
        if lines and byte_size(lines[0]) > room - NOTE_ROOM:
            line, note = _cut_to_fit(result, write, max(room - 2 * NOTE_ROOM, room // 4))
            lines, notes = [line], [*notes, note]
    if result.has_more or len(lines) < len(result.rows):
        reason = "limit" if len(lines) == window.limit else "the output cap"
        notes.append(
            f"[{count(len(lines), 'row')} shown, cut at {reason}; there are more. Narrow the query,"
            f" or repeat it with offset={window.offset + len(lines)} (needs ORDER BY to be exact).]"
        )
    return lines, notes


def _cut_to_fit(result: Result, write: Format, room: int) -> tuple[str, str]:
    """The first row with its longest values cut, and a note that says so."""
    row, longest = result.rows[0], room
    while byte_size(line := write(result, [_shortened(row, longest)])[0]) > room and longest > 1:
        longest = longest * 3 // 4
    name, length = max(
        ((name, len(value or "")) for (name, _), value in zip(result.columns, row, strict=True)),
        key=lambda column: column[1],
    )
    return line, (
        f"[Values over {longest:,} characters are cut at {_CUT}; {inert(name)} has {length:,}."
        f" Read on with substr(column::text, {longest + 1}).]"
    )


def _shortened(row: Row, longest: int) -> Row:
    return [value[:longest] + _CUT if value and len(value) > longest else value for value in row]


def _table_lines(result: Result, rows: Sequence[Row]) -> list[str]:
    if not (rows and result.columns):
        return [""] * len(rows)
    # Column by column, since nearly every column can be cleared at once, at the speed of C.
    columns = zip(zip(*rows, strict=True), result.columns, strict=True)
    cells = (
        _table_cells(values, kind, may_forge=at == 0 and kind not in _BRACKETED)
        for at, (values, (_, kind)) in enumerate(columns)
    )
    return list(map("|".join, zip(*cells, strict=True)))


def _table_cells(values: Column, kind: int, *, may_forge: bool) -> Iterable[str]:
    present = [value for value in values if value is not None]
    if kind not in _PLAIN:
        joined = f"|{'|'.join(present)}|"
        has_bars = joined.count("|") > len(present) + 1
        if has_bars or not joined.isprintable() or any(sign in joined for sign in _NEEDS_A_LOOK):
            return [_table_cell(value, may_forge=may_forge) for value in values]
    if len(present) == len(values):
        return present
    return ["NULL" if value is None else value for value in values]


def _table_cell(value: str | None, *, may_forge: bool) -> str:
    if value is None:
        return "NULL"
    if not value.isprintable():
        return inert(value)
    is_unclear = value in ("", "NULL") or "|" in value or value[0] == '"' or value[-1] == " "
    return (
        encode_basestring(value)
        if is_unclear or (may_forge and value.lstrip()[0] == "[")
        else value
    )


def _json_lines(result: Result, rows: Sequence[Row]) -> list[str]:
    if not (rows and result.columns):
        return ["{},"] * len(rows)
    keys = (encode_basestring(name).replace("%", "%%") for name in _distinct(result))
    template = "{" + ",".join(f"{key}:%s" for key in keys) + "},"
    columns = zip(zip(*rows, strict=True), result.columns, strict=True)
    cells = (_json_cells(values, kind) for values, (_, kind) in columns)
    return [template % row for row in zip(*cells, strict=True)]


def _json_cells(values: Column, kind: int) -> Iterable[str]:
    if kind == _BOOLEAN:
        return [{"t": "true", "f": "false", None: "null"}[value] for value in values]
    if kind in _JSON_NUMBERS:
        return [
            f'"{value}"' if value in _NOT_A_NUMBER or _CUT in (value or "") else value or "null"
            for value in values
        ]
    return ["null" if value is None else encode_basestring(value) for value in values]


def _distinct(result: Result) -> list[str]:
    """The columns' names as keys: a second `id` becomes `id_2`."""
    names = [name for name, _ in result.columns]
    taken, keys = set(names), dict[str, None]()
    for name in names:
        key, number = name, 1
        while key in keys or (key != name and key in taken):
            number += 1
            key = f"{name}_{number}"
        keys[key] = None
    return list(keys)
