"""A schema in the most depth that fits: in detail, a line for each table, or as a map."""

import functools
import json
import re
from collections.abc import Iterator

from handrail_core.output import byte_size, count
from handrail_core.redaction import names_a_secret
from handrail_postgres.connection.session import Record
from handrail_postgres.render.map import schema_map
from handrail_postgres.render.rows import sample_rows
from handrail_postgres.render.text import escaped, one_line
from handrail_postgres.schema import Description
from handrail_postgres.sqltext import clip

_KINDS = {"v": "view", "m": "materialized view", "f": "foreign table"}
_SHORT_TYPES = {
    r"\b(timestamp|time)(\(\d\))? with time zone": r"\1tz\2",
    r" without time zone": "",
    r"\bcharacter varying\b": "varchar",
    r"\bcharacter\(": "char(",
    r"\binteger\b": "int",
    r"\bboolean\b": "bool",
    r"\bdouble precision\b": "float8",
}
_SECTIONS = ("indexes", "constraints", "referenced_by", "triggers", "policies", "children")
_LEGEND = "[? may be NULL, -> foreign key, ~ estimate."
_LONGEST_COMMENT = 200
_LONGEST_VALUE = 40
_MOST_VALUES = 16
_MOST_COMMON = 4
_COMMON_SHARE = 0.3
_MOST_ITEMS = 40


def describe(found: Description, max_bytes: int, databases: list[str]) -> str:
    head = list(_database(found.database)) if found.database else []
    if head and len(databases) > 1:
        head.append(f"[Pass database to choose from: {', '.join(databases)}.]")
    for body in _depths(found):
        text = "\n".join([*head, *body])
        if byte_size(text) <= max_bytes or (len(found.relations) == 1 and not found.database):
            return text
    return schema_map(head, found, max_bytes)


def _depths(found: Description) -> Iterator[list[str]]:
    if not all("columns" in table for table in found.relations):
        return
    types, functions = list(map(_type, found.types)), list(map(_function, found.functions))
    if not found.database and all("indexes" in table for table in found.relations):
        details = [line for table in found.relations for line in _detail(table, found)]
        bodies = [_function(function, with_body=True) for function in found.functions]
        yield [*details, *types, *bodies, *([f"{_LEGEND}]"] if details else [])]
    tables = [_summary(table) for table in found.relations] or ["There are no tables or views."]
    note = f"{_LEGEND} Pass table for indexes, defaults, definitions and typical values.]"
    yield [*tables, *types, *functions, note]
    left_out = f"[{count(len(functions), 'function')} not listed: pass a name or a glob as table.]"
    yield [*tables, *types, left_out, note]


def _database(database: Record) -> Iterator[str]:
    extensions = ", ".join(database["extensions"])
    yield escaped(
        f"Database {database['name']}, PostgreSQL {database['version']},"
        f" time zone {database['time_zone']}"
        + (f", extensions: {extensions}" if extensions else "")
    )
    for name, comment in list((database["schema_comments"] or {}).items())[:_MOST_ITEMS]:
        yield f"schema {escaped(name)}{_comment(comment, _LONGEST_COMMENT)}"


def _summary(table: Record) -> str:
    columns = (
        _column(column, table) + _comment(column["comment"], _LONGEST_COMMENT)
        for column in table["columns"]
    )
    return f"{_title(table, _LONGEST_COMMENT)}: {', '.join([*columns, *_long_keys(table)])}"


def _detail(table: Record, found: Description) -> Iterator[str]:
    yield _title(table, None)
    for column in table["columns"]:
        default = (table["defaults"] or {}).get(column["name"])
        statistics = (table["statistics"] or {}).get(column["name"])
        typical = "" if _is_secret(column["name"]) else _typical(statistics, table["rows"])
        line = _column(column, table) + (f" {one_line(default)}" if default else "")
        yield f" {line}{_comment(column['comment'], None)}{typical and f'; {typical}'}"
    yield from (f" {key}" for key in _long_keys(table))
    for section in _SECTIONS:
        if items := [one_line(item).replace(" btree (", " (") for item in table[section]]:
            if len(items) > _MOST_ITEMS:
                items[_MOST_ITEMS // 2 : -_MOST_ITEMS // 2] = [f"({len(items) - _MOST_ITEMS} more)"]
            title = "partitions" if section == "children" and table["kind"] == "p" else section
            yield f" {title.replace('_', ' ')}: {'; '.join(items)}"
    if table["definition"]:
        yield f" definition: {one_line(table['definition'])}"
    if (sample := found.samples.get(table["oid"])) and sample.rows:
        yield " some rows:"
        yield from (f"  {line}" for line in sample_rows(sample, _LONGEST_VALUE, _is_secret))


def _title(table: Record, longest_comment: int | None) -> str:
    parts = [part for part in table["partitions"] if part["kind"] != "p"]
    facts = [
        _KINDS.get(table["kind"]),
        table["server"] and f"on {table['server']}",
        table["rows"] is not None and f"~{count(table['rows'], 'row')}",
        table["partition_key"]
        and (count(len(parts), "partition") + " " if parts else "partitioned ")
        + f"by {table['partition_key']}",
        any("on_partitions" in key for key in table["keys"])
        and "keys are on some or all partitions",
        table["parents"] and f"child of {', '.join(table['parents'])}",
        table["row_security"] and "row security",
        not table["populated"] and "not populated",
        not table["readable"] and "no access",
    ]
    about = ", ".join(fact for fact in facts if fact)
    title = escaped(table["sql_name"] + (f" ({about})" if about else ""))
    return title + _comment(table["comment"], longest_comment)


def _column(column: Record, table: Record) -> str:
    # A view does not record which of its columns can be NULL.
    optional = "?" if not column["required"] and table["kind"] not in "vm" else ""
    marks = (_key(key) for key in table["keys"] if key["columns"] == [column["name"]])
    return escaped(" ".join([column["name"], _short(column["type"]) + optional, *marks]))


def _long_keys(table: Record) -> list[str]:
    return [escaped(_key(key)) for key in table["keys"] if len(key["columns"]) > 1]


def _key(key: Record) -> str:
    columns = f"({', '.join(key['columns'])})" if len(key["columns"]) > 1 else ""
    if key["kind"] != "f":
        return ("PK" if key["kind"] == "p" else "UNIQUE") + columns
    targets = ", ".join(key["target_columns"])
    return f"{columns}->{key['target']}" + (f"({targets})" if columns else f".{targets}")


def _typical(statistics: Record | None, rows: int | None) -> str:
    if not statistics:
        return ""
    common, bounds = statistics["common"] or [], statistics["bounds"] or []
    distinct = statistics["distinct"]  # a negative one is a share of the rows
    distinct = round(distinct if distinct >= 0 else -distinct * (rows or 0))
    facts = []
    if 0 < distinct == len(common) + len(bounds) <= _MOST_VALUES:
        facts.append(f"values {', '.join(map(_value, common + bounds))}")
    elif common and (statistics["common_share"] > _COMMON_SHARE or not bounds):
        facts.append(f"~{distinct:,} values, often {', '.join(map(_value, common[:_MOST_COMMON]))}")
    elif bounds:
        facts.append(f"about {_value(bounds[0])} to {_value(bounds[-1])}")
    if statistics["nulls"]:
        facts.append(f"{100 * statistics['nulls']:.3g}% NULL")
    return "; ".join(facts)


def _is_secret(column: str) -> bool:
    """Whether a column's values should stay out of a description that nobody asked them for."""
    return names_a_secret(re.sub(r'(_?(hash|digest))?"?$', "", column))


def _value(text: str) -> str:
    is_number = re.fullmatch(r"-?[\d.]+", text)
    return clip(text, _LONGEST_VALUE) if is_number else _quoted(clip(text, _LONGEST_VALUE))


def _type(kind: Record) -> str:
    definition = one_line(kind["definition"] or "")
    title = f"{kind['kind']} {escaped(kind['sql_name'])}"
    return f"{title}{_comment(kind['comment'], _LONGEST_COMMENT)}: {definition}"


def _function(function: Record, *, with_body: bool = False) -> str:
    kind = "aggregate" if function["is_aggregate"] else "function"
    signature = _short(f"({function['arguments']}) returns {function['result']}")
    line = one_line(f"{kind} {function['sql_name']}{signature}")
    line += _comment(function["comment"], None if with_body else _LONGEST_COMMENT)
    body = (function["body"] or "").splitlines() if with_body else ()
    return "\n".join([line, *(f" | {one_line(row)}" for row in body if row.strip())])


@functools.lru_cache
def _short(types: str) -> str:
    for long, short in _SHORT_TYPES.items():
        types = re.sub(long, short, types)
    return types


def _comment(text: str | None, longest: int | None) -> str:
    return f" {_quoted(clip(text, longest or len(text)))}" if text else ""


def _quoted(text: str) -> str:
    return escaped(json.dumps(text, ensure_ascii=False))
