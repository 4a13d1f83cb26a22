"""The first layer: a statement must be one read, and gives up the names that it uses."""

import functools
import re
from dataclasses import dataclass, field

from handrail_core import DeniedError, InvalidInputError
from handrail_postgres.guard import narrowing
from handrail_postgres.guard.parser import Node, parse, tokenize
from handrail_postgres.guard.references import UNWRITTEN, Kind, Reference

_READS = ("SelectStmt", "VariableShowStmt", "ExplainStmt")
_ONLY_READS = "This server runs one SELECT, VALUES, TABLE or SHOW, or EXPLAIN of one."
_COMMANDS = {
    "CreateStmt": "CREATE TABLE",
    "IndexStmt": "CREATE INDEX",
    "TransactionStmt": "transaction control",
    "VacuumStmt": "VACUUM or ANALYZE",
    "VariableSetStmt": "SET",
    "ViewStmt": "CREATE VIEW",
}
_NAMED_BY: dict[str, tuple[Kind, ...]] = {
    "funcname": ("function", "cast"),  # `name(x)` may be a cast
    "method": ("function",),
    "names": ("cast",),
    "operName": ("operator",),
    "useOp": ("operator",),
}
_FIELD: tuple[Kind, ...] = ("field", "cast")
# These are syntax to the parser, but plain calls to a server that is older than it.
_NEWER_SYNTAX = ("Json", "MergeSupportFunc")
_NEWER_SYNTAX_CALLS = frozenset(
    Reference("function", name)
    for name in re.findall(
        r"\w+",
        "json json_array json_arrayagg json_exists json_object json_objectagg json_query"
        " json_scalar json_serialize json_table json_value merge_action",
    )
)
_AGGREGATES = {"avg", "count", "max", "min", "sum"}
_FEW_ROWS = 10_000
_LONGEST_REMEMBERED = 10_000


@dataclass
class Statement:
    """What the text alone says of a read."""

    sql: str
    references: set[Reference] = field(default_factory=lambda: set(UNWRITTEN))
    asks_who: bool = False
    """It holds SHOW or CURRENT_USER, whose answers depend on the role."""
    runs_checks_when_parsed: bool = False
    """Merely parsing it may run a domain's checks: '{1}' as an array of one, or SQL/JSON."""
    summarises: bool = False
    """It groups, aggregates or has a LIMIT, so that its result is probably small."""
    is_show: bool = False
    is_explain: bool = False
    unnarrowed_statistics: int = 0
    """Mentions of pg_stats that may include the rows about the system's own tables."""

    @property
    def explained(self) -> str:
        """The text without its EXPLAIN and the options of that."""
        if not self.is_explain:
            return self.sql
        tokens = tokenize(self.sql)
        words = [token.text for token in tokens]
        at = words.index("explain") + 1
        if words[at] == "(" and words[at + 1] not in ("select", "with", "values", "table", "("):
            at = words.index(")") + 1
        while words[at] in ("analyze", "analyse", "verbose"):
            at += 1
        return self.sql.encode()[tokens[at].start :].decode()

    def visit(self, node: Node) -> None:
        """Learn from one node. Going by its keys finds a name wherever the grammar puts one."""
        for key, value in node.items():
            if key in _NAMED_BY:
                self._add(_NAMED_BY[key], _strings(value))
            elif key == "A_Expr":
                self._add(("operator",), _strings(value["name"]))
            elif key == "relname":  # its rows are values of the type of the same name
                self._add(("relation", "cast"), [node.get("schemaname", ""), value])
                self.unnarrowed_statistics += value == "pg_stats"
            elif key in ("fields", "indirection"):
                names = _strings(value[1:] if key == "fields" else value)
                self.references.update(Reference(kind, n) for n in names for kind in _FIELD)
            elif key == "sval" and isinstance(value, str):
                self.runs_checks_when_parsed |= value.lstrip().startswith(("{", "(", "["))
            elif key == "whereClause":
                self.unnarrowed_statistics -= narrowing.narrows_statistics(node)
            elif key in ("SQLValueFunction", "VariableShowStmt"):
                self.asks_who |= not re.search("DATE|TIME", value.get("op", ""))
            elif key.startswith(_NEWER_SYNTAX):
                self.references |= _NEWER_SYNTAX_CALLS
                self.runs_checks_when_parsed = True

    def _add(self, kinds: tuple[Kind, ...], parts: list[str]) -> None:
        *_, schema, name = "", *parts
        schema = "" if schema == "pg_temp" else schema  # the search path has its real name
        self.references.update(Reference(kind, name, schema) for kind in kinds)


def read_statement(sql: str) -> Statement:
    """Check what a caller sent. Paging and parameters bring the same text again."""
    return _remembered(sql) if len(sql) <= _LONGEST_REMEMBERED else _read_statement(sql)


def _read_statement(sql: str) -> Statement:
    statement = Statement(sql.removeprefix("\ufeff"))
    trees = _parse_reads(statement)
    if not trees:
        raise InvalidInputError("sql holds no statement.")
    if len(trees) > 1:
        raise DeniedError(f"sql holds {len(trees)} statements.", "Send one in each call.")
    statement.is_show = "VariableShowStmt" in trees[0]
    if statement.is_show or _is_constant(trees[0].get("SelectStmt", {})):
        statement.references.clear()
    statement.is_explain = "ExplainStmt" in trees[0]
    statement.summarises = _summarises(trees[0].get("SelectStmt", {}))
    return statement


_remembered = functools.lru_cache(maxsize=128)(_read_statement)


def read_body(sql: str) -> Statement:
    """Check the body of a function in SQL, which may hold several reads."""
    statement = Statement(sql)
    _parse_reads(statement)
    return statement


def read_index(sql: str) -> Statement:
    """Check the definition of a hypothetical index, with or without its first words."""
    is_whole = re.match(r"\s*create\s", sql, re.IGNORECASE)
    statement = Statement(sql if is_whole else f"CREATE INDEX ON {sql}")
    if [list(tree) for tree in parse(statement.sql, statement.visit)] != [["IndexStmt"]]:
        raise InvalidInputError("each hypothetical index is one CREATE INDEX ON table (columns).")
    return statement


def _parse_reads(statement: Statement) -> list[Node]:
    def visit(node: Node) -> None:
        for key in node:
            if key == "intoClause":
                raise DeniedError("SELECT INTO creates a table.", "Leave out INTO.")
            if key == "lockingClause":
                raise DeniedError("FOR UPDATE and FOR SHARE lock rows.", "Leave that clause out.")
            if key.endswith("Stmt") and key[0].isupper() and key not in _READS:
                words = re.sub(r"\B(?=[A-Z])", " ", key.removesuffix("Stmt")).upper()
                raise DeniedError(f"{_COMMANDS.get(key, words)} is not a read.", _ONLY_READS)
        statement.visit(node)

    return parse(statement.sql, visit)


def _strings(nodes: list[Node]) -> list[str]:
    return [node["String"]["sval"] for node in nodes if "String" in node]


def _is_constant(select: Node) -> bool:
    """Whether it is a bare list of constants, such as `SELECT 1`, which no object has a part in."""
    return select.keys() == {"targetList", "limitOption", "op"} and all(
        "A_Const" in target["ResTarget"]["val"] for target in select["targetList"]
    )


def _summarises(select: Node) -> bool:
    limit = (
        select.get("limitCount", {}).get("A_Const", {}).get("ival", {}).get("ival", _FEW_ROWS + 1)
    )
    calls = (target["ResTarget"]["val"].get("FuncCall") for target in select.get("targetList", ()))
    aggregates = any(
        call and "over" not in call and _strings(call["funcname"])[-1] in _AGGREGATES
        for call in calls
    )
    return aggregates or limit <= _FEW_ROWS or "groupClause" in select
