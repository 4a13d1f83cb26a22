"""Streams a whole result into a CSV file in the output folder."""

import csv
import hashlib
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, BinaryIO, NamedTuple

from handrail_core import DeniedError, InvalidInputError, current_call
from handrail_core.redaction import MASK
from handrail_postgres import type_oids
from handrail_postgres.connection.session import Session
from handrail_postgres.guard.grammar import Statement
from handrail_postgres.guard.parser import tokenize
from handrail_postgres.guard.verdict import Admission
from handrail_postgres.operations.inputs import parameters_as_text, type_names
from handrail_postgres.operations.passwords import mask_passwords
from handrail_postgres.operations.rows import Window, limited
from handrail_postgres.sqltext import array_literal, quote_literal

# A spreadsheet may run a cell that starts with one of these. An apostrophe before it makes it text.
_FORMULA_STARTS = "=+-@\t\r\n"
_CALLER_FOLDER_CHARS = 16
_CSV_CELL = re.compile(r'"(?P<quoted>(?:[^"]|"")*+)"|[^,\n]+')


@dataclass
class Export:
    """A file that was written."""

    path: str
    columns: list[str]
    rows: int
    size: int
    caveat: str


class Copy(NamedTuple):
    """A SELECT that COPY can run, and the names that the caller gave its columns."""

    sql: str
    columns: list[str]


@contextmanager
def _create_file(output_dir: Path | None, filename: str) -> Iterator[tuple[BinaryIO, str]]:
    """Yield a new CSV file and its path. Each caller over HTTP has a subfolder of its own."""
    from handrail_core import Jail, Root  # noqa: PLC0415  (few runs need it, so start without it)

    if output_dir is None:
        raise DeniedError(
            "this server writes no files.", "The operator can pass --output-dir FOLDER."
        )
    if PurePath(filename).suffix.lower() != ".csv":
        raise InvalidInputError("filename must end in .csv.")
    if caller := current_call().caller:
        output_dir /= hashlib.sha256(caller.encode()).hexdigest()[:_CALLER_FOLDER_CHARS]
    output_dir.mkdir(parents=True, exist_ok=True)
    jail = Jail([Root(str(output_dir))])
    try:
        with jail.locate(filename) as location:
            path = location.path
        with jail.create(filename) as file:
            yield file, path
    finally:
        jail.close()


async def prepare(
    session: Session, statement: Statement, params: Sequence[Any], window: Window
) -> Copy:
    """Return the SQL that gives a statement's rows as they must stand in the file."""
    if statement.is_show or statement.is_explain:
        raise InvalidInputError("only SELECT, VALUES and TABLE can be written to a file.")
    portal = await session.parse(statement.sql)
    values = await parameters_as_text(session, params, portal.parameter_types)
    types = await type_names(session, portal.parameter_types)
    source = _with_constants(limited(statement, window.limit, window.offset), values, types)
    sql = _without_formulas(source, [type_oid for _, type_oid in portal.columns])
    # COPY goes by the simple protocol, so the server first confirms that this is one statement.
    await session.parse(sql)
    return Copy(sql, [name for name, _ in portal.columns])


async def write(
    session: Session, copy: Copy, admission: Admission, output_dir: Path | None, filename: str
) -> Export:
    """Write a header and the rows to a new file, which appears whole or not at all."""
    with _create_file(output_dir, filename) as (file, path):

        async def write_rows(rows: bytes) -> None:
            file.write(_mask_cells(rows) if admission.may_quote_passwords else rows)

        file.write(_header(copy.columns))
        status = await session.connection.copy_from_query(copy.sql, output=write_rows, format="csv")
        size = file.tell()
    masking = f"Any passwords are written as {MASK}." if admission.may_quote_passwords else ""
    caveat = f"{admission.caveat} {masking}".strip()
    return Export(path, copy.columns, int(status.removeprefix("COPY ")), size, caveat)


def _with_constants(sql: str, values: Sequence[str | None], types: Sequence[str]) -> str:
    """Replace each `$n` with its value as a typed constant, because COPY takes no parameters."""
    if any("\0" in value for value in values if value):
        raise InvalidInputError("a parameter holds a NUL, which PostgreSQL does not allow.")
    data = sql.encode()
    parts = []
    position = 0
    for token in tokenize(sql):
        if re.fullmatch(r"\$\d+", token.text):
            index = int(token.text.removeprefix("$")) - 1
            constant = f"({quote_literal(values[index])}::{types[index]})"
            parts += [data[position : token.start].decode(), constant]
            position = token.end
    return "".join([*parts, data[position:].decode()])


def _without_formulas(sql: str, types: Sequence[int]) -> str:
    """Wrap a SELECT so that no cell can be read as a formula. The server does this the fastest."""
    columns = [f"c{number}" for number in range(len(types))]
    starts = f"'{array_literal(map(ord, _FORMULA_STARTS))}'::pg_catalog.int4[]"
    cells = []
    for column, type_oid in zip(columns, types, strict=True):
        if type_oid in type_oids.NEVER_FREE_TEXT:
            cells.append(column)
            continue
        # `concat` prints a value of any type as psql does, and runs no cast.
        text = column if type_oid in type_oids.VARYING_TEXTS else f"pg_catalog.concat({column})"
        cells.append(
            f"CASE WHEN pg_catalog.ascii(pg_catalog.ltrim({text})) OPERATOR(pg_catalog.=)"
            f" ANY ({starts}) THEN pg_catalog.concat('''', {column})"
            f" WHEN {column} IS DISTINCT FROM NULL THEN {text} END"
        )
    # OFFSET 0 keeps the planner from computing a column once for each use of it.
    aliases = f"({', '.join(columns)})" if columns else ""
    fenced = f"(SELECT * FROM ({sql}) AS given OFFSET 0) AS fenced {aliases}"  # noqa: S608
    return f"SELECT {', '.join(cells)} FROM {fenced}"  # noqa: S608


def _header(names: Sequence[str]) -> bytes:
    """Return the first line of the file."""
    line = io.StringIO()
    starts = tuple(_FORMULA_STARTS)
    cells = (f"'{name}" if name.lstrip(" ").startswith(starts) else name for name in names)
    csv.writer(line).writerow(cells)
    return line.getvalue().removesuffix("\r\n").encode() + b"\n"


def _mask_cells(rows: bytes) -> bytes:
    """Mask the passwords in whole rows of CSV, one cell at a time."""

    def mask(cell: re.Match[str]) -> str:
        if cell["quoted"] is None:
            return mask_passwords(cell[0])
        return '"' + mask_passwords(cell["quoted"].replace('""', '"')).replace('"', '""') + '"'

    return _CSV_CELL.sub(mask, rows.decode()).encode()
