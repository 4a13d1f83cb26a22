"""Writes the reply of `describe_schema`, with as much detail as fits."""

import functools
import json
import re
from collections.abc import Iterator

from handrail_core.output import byte_size, count, escape_unprintable, note
from handrail_core.text.lines import shorten
from handrail_postgres.connection.session import Record
from handrail_postgres.operations.schema import Description
from handrail_postgres.render.overview import overview
from handrail_postgres.render.text import sql_on_one_line

# The one-letter codes are those of pg_class.relkind and pg_constraint.contype.
_KIND_NAMES = {"v": "view", "m": "materialized view", "f": "foreign table"}
_VIEW_KINDS = ("v", "m")
_PARTITIONED = "p"
_KEY_NAMES = {"p": "PK", "u": "UNIQUE"}

_SHORT_TYPE_NAMES = {
    r"\b(timestamp|time)(\(\d\))? with time zone": r"\1tz\2",
    r" without time zone": "",
    r"\bcharacter varying\b": "varchar",
    r"\bcharacter\(": "char(",
    r"\binteger\b": "int",
    r"\bboolean\b": "bool",
    r"\bdouble precision\b": "float8",
}
_SECTIONS = ("indexes", "constraints", "referenced_by", "triggers", "policies", "children")
_LEGEND = "? may be NULL, -> foreign key, ~ estimate."
_MAX_COMMENT_CHARS = 200
_MAX_MATCHING_COLUMNS = 100
_MAX_ITEMS = 40


def describe(found: Description, max_bytes: int, database_names: list[str]) -> str:
    """Return the most detailed description that fits, or an overview of names if none does."""
    heading = list(_database_lines(found.database)) if found.database else []
    if heading and len(database_names) > 1:
        heading.append(f"[Pass database to choose from: {', '.join(database_names)}.]")
    if found.columns:
        heading.append(_matching_columns(found.columns))
    # One table that was asked for is always shown in full. The core pages it if it is too long.
    is_one_table = len(found.relations) == 1 and not found.database
    for lines in _candidates(found):
        text = "\n".join([*heading, *lines])
        if is_one_table or byte_size(text) <= max_bytes:
            return text
    return overview(heading, found)


def _matching_columns(columns: list[Record]) -> str:
    """Return a line that lists the columns whose names match the pattern."""
    shown = columns[:_MAX_MATCHING_COLUMNS]
    items = [f"{column['sql_name']} {_shorten_types(column['type'])}" for column in shown]
    if len(shown) < len(columns):
        items.append(f"and {len(columns) - len(shown):,} more: pass schema.table.column as a glob")
    return escape_unprintable(f"Matching columns: {', '.join(items)}")


def _candidates(found: Description) -> Iterator[list[str]]:
    """Yield the lines of each possible description, from the most detailed to the shortest."""
    if not all("columns" in table for table in found.relations):
        return
    types = [_type_line(one) for one in found.types]
    if not found.database and all("indexes" in table for table in found.relations):
        details = [line for table in found.relations for line in _table_details(table)]
        bodies = [_function_text(function, with_body=True) for function in found.functions]
        legend = [note(_LEGEND)] if details else []
        yield [*details, *types, *bodies, *legend]

    tables = [_table_line(table) for table in found.relations] or ["There are no tables or views."]
    functions = [_function_text(function) for function in found.functions]
    last_note = note(
        _LEGEND, "Pass table for indexes, defaults, definitions and sampled categories."
    )
    yield [*tables, *types, *functions, last_note]

    left_out = f"[{count(len(functions), 'function')} not listed: pass a name or a glob as table.]"
    yield [*tables, *types, left_out, last_note]


def _database_lines(database: Record) -> Iterator[str]:
    """Yield a line about the database, and one for each schema that has a comment."""
    line = (
        f"Database {database['name']}, PostgreSQL {database['version']},"
        f" time zone {database['time_zone']}"
    )
    if database["extensions"]:
        line += f", extensions: {', '.join(database['extensions'])}"
    yield escape_unprintable(line)
    comments = database["schema_comments"] or {}
    for name, comment in list(comments.items())[:_MAX_ITEMS]:
        yield f"schema {escape_unprintable(name)}{_comment(comment)}"


def _table_line(table: Record) -> str:
    """Return a table or view on one line, with its columns and keys."""
    columns = [_column(column, table) + _comment(column["comment"]) for column in table["columns"]]
    items = ", ".join([*columns, *_multi_column_keys(table)])
    return f"{_table_title(table)}{_comment(table['comment'])}: {items}"


def _table_details(table: Record) -> Iterator[str]:
    """Yield the full description of a table or view, with a line for each column."""
    yield _table_title(table) + _comment(table["comment"], whole=True)
    for column in table["columns"]:
        yield f" {_column_details(column, table)}"
    for key in _multi_column_keys(table):
        yield f" {key}"
    for section in _SECTIONS:
        if table[section]:
            yield f" {_section_line(table, section)}"
    if table["definition"]:
        yield f" definition: {sql_on_one_line(table['definition'])}"


def _column_details(column: Record, table: Record) -> str:
    """Return a column with its default, its comment and its statistics."""
    name = column["name"]
    line = _column(column, table)
    if default := (table["defaults"] or {}).get(name):
        line += f" {sql_on_one_line(default)}"
    line += _comment(column["comment"], whole=True)
    return "; ".join([line, *_statistics(column)])


def _section_line(table: Record, section: str) -> str:
    """Return one list of a table's details, such as its indexes. A long list loses its middle."""
    items = [sql_on_one_line(item).replace(" btree (", " (") for item in table[section]]
    if len(items) > _MAX_ITEMS:
        half = _MAX_ITEMS // 2
        items = [*items[:half], f"({len(items) - _MAX_ITEMS} more)", *items[-half:]]
    title = section.replace("_", " ")
    if section == "children" and table["kind"] == _PARTITIONED:
        title = "partitions"
    return f"{title}: {'; '.join(items)}"


def _table_title(table: Record) -> str:
    """Return a table's name, with its kind, size and other facts in brackets."""
    facts = ", ".join(_table_facts(table))
    return escape_unprintable(f"{table['sql_name']} ({facts})" if facts else table["sql_name"])


def _table_facts(table: Record) -> Iterator[str]:
    """Yield the short facts that follow a table's name."""
    if table["kind"] in _KIND_NAMES:
        yield _KIND_NAMES[table["kind"]]
    if table["server"]:
        yield f"on {table['server']}"
    if table["rows"] is not None:
        yield f"~{count(table['rows'], 'row')}"
    yield from _partition_facts(table)
    if table["parents"]:
        yield f"child of {', '.join(table['parents'])}"
    if table["row_security"]:
        yield "row security"
    if not table["populated"]:
        yield "not populated"
    if not table["readable"]:
        yield "no access"


def _partition_facts(table: Record) -> Iterator[str]:
    """Yield what is rolled up into a table: its partitions or children, and their keys."""
    if table["partition_key"]:
        leaves = [part for part in table["partitions"] if part["kind"] != _PARTITIONED]
        partitions = count(len(leaves), "partition") if leaves else "partitioned"
        yield f"{partitions} by {table['partition_key']}"
    elif table["partitions"]:
        yield f"with its {count(len(table['partitions']), 'child table')}"
    if any("on_partitions" in key for key in table["keys"]):
        yield "keys are on some or all partitions"


def _column(column: Record, table: Record) -> str:
    """Return a column's name, its type and its one-column keys, such as `id int PK`."""
    type_name = _shorten_types(column["type"])
    # A view does not record which of its columns can be NULL.
    if not column["required"] and table["kind"] not in _VIEW_KINDS:
        type_name += "?"
    keys = [_key(key) for key in table["keys"] if key["columns"] == [column["name"]]]
    if column["is_closed"]:
        keys.append("(closed by --deny)")
    return escape_unprintable(" ".join([column["name"], type_name, *keys]))


def _multi_column_keys(table: Record) -> list[str]:
    """Return the keys that span several columns, and so are not shown beside one."""
    return [escape_unprintable(_key(key)) for key in table["keys"] if len(key["columns"]) > 1]


def _key(key: Record) -> str:
    """Return a key as `PK`, `UNIQUE(a, b)`, `->orders.id` or `(a, b)->orders(x, y)`."""
    is_multi_column = len(key["columns"]) > 1
    columns = f"({', '.join(key['columns'])})" if is_multi_column else ""
    if key["kind"] in _KEY_NAMES:
        return _KEY_NAMES[key["kind"]] + columns
    target_columns = ", ".join(key["target_columns"])
    if is_multi_column:
        return f"{columns}->{key['target']}({target_columns})"
    return f"->{key['target']}.{target_columns}"


def _statistics(column: Record) -> Iterator[str]:
    """Yield what the planner's sample says about a column's values and its share of NULLs."""
    if column.get("values"):
        yield f"a sample has {', '.join(map(_quoted, column['values']))} (there may be others)"
    elif column.get("distinct"):
        yield f"~{column['distinct']:,} distinct"
    if column.get("nulls"):
        yield f"{100 * column['nulls']:.3g}% NULL"


def _type_line(record: Record) -> str:
    """Return an enum, a domain, a range or a composite type, with its definition."""
    title = f"{record['kind']} {escape_unprintable(record['sql_name'])}"
    return f"{title}{_comment(record['comment'])}: {sql_on_one_line(record['definition'] or '')}"


def _function_text(function: Record, *, with_body: bool = False) -> str:
    """Return a function's signature and comment, and the lines of its body if asked."""
    kind = "aggregate" if function["is_aggregate"] else "function"
    signature = _shorten_types(f"({function['arguments']}) returns {function['result']}")
    title = sql_on_one_line(f"{kind} {function['sql_name']}{signature}")
    lines = [title + _comment(function["comment"], whole=with_body)]
    if with_body and function["body"]:
        body = function["body"].splitlines()
        lines += [f" | {sql_on_one_line(line)}" for line in body if line.strip()]
    return "\n".join(lines)


@functools.lru_cache
def _shorten_types(text: str) -> str:
    """Replace long type names with their aliases, such as `varchar` for `character varying`."""
    for pattern, alias in _SHORT_TYPE_NAMES.items():
        text = re.sub(pattern, alias, text)
    return text


def _comment(text: str | None, *, whole: bool = False) -> str:
    """Return a space and the quoted comment, or an empty string if there is none."""
    if not text:
        return ""
    return " " + _quoted(text if whole else shorten(text, _MAX_COMMENT_CHARS))


def _quoted(text: str) -> str:
    """Return text as a JSON string that holds only printable characters."""
    return escape_unprintable(json.dumps(text, ensure_ascii=False))
