"""The guard's first check: the text must be one read. It also lists the names that it uses."""

import re
from dataclasses import dataclass, field

from handrail_core import DeniedError, InvalidInputError
from handrail_postgres.guard import rules, statistics
from handrail_postgres.guard.parser import Node, parse, tokenize
from handrail_postgres.guard.references import IMPLICIT_REFERENCES, Kind, Reference, only_planned

_READS = ("SelectStmt", "VariableShowStmt", "ExplainStmt")
_WRITES = ("InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt")
_ONLY_READS_HINT = "This server runs one SELECT, VALUES, TABLE or SHOW, or EXPLAIN of one."
_PLAN_HINT = "explain_query without analyze shows its plan, and does not run it."
_COMMAND_NAMES = {
    "CreateStmt": "CREATE TABLE",
    "IndexStmt": "CREATE INDEX",
    "TransactionStmt": "transaction control",
    "VacuumStmt": "VACUUM or ANALYZE",
    "VariableSetStmt": "SET",
    "ViewStmt": "CREATE VIEW",
}
# The keys of the parse tree that hold a name, and the kinds of object that the name may mean.
_KINDS_BY_KEY: dict[str, tuple[Kind, ...]] = {
    "funcname": ("function", "cast"),  # `name(x)` may be a cast
    "method": ("function",),
    "names": ("cast",),
    "operName": ("operator",),
    "useOp": ("operator",),
}
_FIELD_KINDS: tuple[Kind, ...] = ("field", "cast")
# Our parser reads these as syntax, but an older server reads them as calls to users' functions.
_NEWER_SYNTAX = ("Json", "MergeSupportFunc")
_NEWER_SYNTAX_CALLS = frozenset(
    Reference("function", name)
    for name in re.findall(
        r"\w+",
        "json json_array json_arrayagg json_exists json_object json_objectagg json_query"
        " json_scalar json_serialize json_table json_value merge_action",
    )
)


@dataclass
class Statement:
    """What is known about a read from its text alone."""

    sql: str
    references: set[Reference] = field(default_factory=lambda: set(IMPLICIT_REFERENCES))
    depends_on_role: bool = False
    """Whether it uses something like SHOW or CURRENT_USER, whose answer depends on the role."""
    runs_checks_when_parsed: bool = False
    """Whether parsing alone may run a domain's CHECK, as for an array literal or SQL/JSON."""
    has_own_limit: bool = False
    """Whether it ends in a LIMIT, OFFSET or FETCH of its own."""
    is_write: bool = False
    """Whether it would write or lock rows. Such a statement may be planned, but never run."""
    inner_sql: list[str] = field(default_factory=list)
    """The constant SQL that it gives to functions such as `crosstab`."""
    is_show: bool = False
    is_explain: bool = False
    unfiltered_statistics: int = 0
    """How many of its reads of pg_stats may include rows about the system's own tables."""

    @property
    def without_explain(self) -> str:
        """The SQL without a leading EXPLAIN and its options."""
        if not self.is_explain:
            return self.sql
        tokens = tokenize(self.sql)
        words = [token.text for token in tokens]
        start = words.index("explain") + 1
        starts_a_query = ("select", "with", "values", "table", "(")
        if words[start] == "(" and words[start + 1] not in starts_a_query:
            start = words.index(")") + 1
        while words[start] in ("analyze", "analyse", "verbose"):
            start += 1
        return self.sql.encode()[tokens[start].start :].decode()

    @property
    def body(self) -> str:
        """The SQL without the semicolons around it, so that a clause can be added."""
        tokens = tokenize(self.sql)
        start = next(token.start for token in tokens if token.text != ";")
        end = next((one.start for one in tokens if one.text == ";" and one.start > start), None)
        return self.sql.encode()[start:end].decode() + "\n"  # it may end in a comment

    def visit(self, node: Node) -> None:
        """Record the names and facts in one node of the parse tree.

        It looks at keys and not at node types, so it finds a name wherever the grammar puts one.
        """
        for key, value in node.items():
            if key == "funcname" and (inner_sql := _constant_sql(node)):
                self._add_name(("sql_call", "cast"), _strings(value))
                for sql in inner_sql:
                    self._add_inner_sql(sql)
            elif key in _KINDS_BY_KEY:
                self._add_name(_KINDS_BY_KEY[key], _strings(value))
            elif key == "A_Expr":
                self._add_name(("operator",), _strings(value["name"]))
            elif key == "relname":
                self._add_relation(node.get("schemaname", ""), value)
            elif key == "fields":  # in `a.b.c`, only `b` and `c` can be function calls
                self._add_fields(value[1:])
            elif key == "indirection":
                self._add_fields(value)
            else:
                self._note_facts(node, key)

    def _note_facts(self, node: Node, key: str) -> None:
        """Record what a key that holds no name says about the statement."""
        value = node[key]
        if key == "sval" and isinstance(value, str):
            # The string may be a literal of an array, a row or a range of a domain.
            if value.lstrip().startswith(("{", "(", "[")):
                self.runs_checks_when_parsed = True
        elif key == "whereClause":
            if statistics.filters_out_secrets(node):
                self.unfiltered_statistics -= 1
        elif key in ("SQLValueFunction", "VariableShowStmt"):
            if not re.search("DATE|TIME", value.get("op", "")):
                self.depends_on_role = True
        elif key.startswith(_NEWER_SYNTAX):
            self.references |= _NEWER_SYNTAX_CALLS
            self.runs_checks_when_parsed = True

    def _add_name(self, kinds: tuple[Kind, ...], parts: list[str]) -> None:
        """Add a reference of each kind for a name that may be qualified with a schema."""
        *qualifiers, name = parts
        schema = qualifiers[-1] if qualifiers else ""
        if schema == "pg_temp":  # an alias; the real name is on the search path
            schema = ""
        self.references.update(Reference(kind, name, schema) for kind in kinds)

    def _add_inner_sql(self, sql: str) -> None:
        """Add all that the SQL in a constant uses, as if the statement itself did."""
        inner = read_statement(sql)
        self.inner_sql += [inner.without_explain, *inner.inner_sql]
        self.references |= inner.references
        self.depends_on_role |= inner.depends_on_role
        self.runs_checks_when_parsed |= inner.runs_checks_when_parsed
        self.unfiltered_statistics += inner.unfiltered_statistics

    def _add_relation(self, schema: str, name: str) -> None:
        """Add a table or view, and the type of the same name that its rows have."""
        self._add_name(("relation", "cast"), [schema, name])
        if name == "pg_stats":
            self.unfiltered_statistics += 1

    def _add_fields(self, nodes: list[Node]) -> None:
        """Add the names after a dot, each of which may be a function call or a cast."""
        for name in _strings(nodes):
            self._add_name(_FIELD_KINDS, [name])


def read_statement(sql: str, *, only_to_plan: bool = False) -> Statement:
    """Parse a caller's SQL. It must be exactly one read, or a write that is `only_to_plan`."""
    statement = Statement(sql.removeprefix("\ufeff"))
    trees = _parse_reads(statement, only_to_plan=only_to_plan)
    if not trees:
        raise InvalidInputError("sql holds no statement.")
    if len(trees) > 1:
        raise DeniedError(f"sql holds {len(trees)} statements.", "Send one in each call.")
    [tree] = trees
    statement.is_show = "VariableShowStmt" in tree
    if statement.is_show:
        statement.references.clear()
    statement.is_explain = "ExplainStmt" in tree
    statement.has_own_limit = bool(
        tree.get("SelectStmt", {}).keys() & {"limitCount", "limitOffset"}
    )
    if statement.is_write:
        statement.references = only_planned(statement.references)
    return statement


def read_body(sql: str) -> Statement:
    """Parse the body of a SQL function. It may hold several statements, but only reads."""
    statement = Statement(sql)
    _parse_reads(statement)
    return statement


def read_view(definition: str) -> Statement:
    """Parse a view as the server prints it, without the `::text` that it adds to each string."""
    data = definition.encode()
    tokens = tokenize(definition)
    for index in reversed(range(len(tokens) - 3)):
        string, cast, type_name, after = tokens[index : index + 4]
        is_whole_argument = after.text in (",", ")") and string.text.startswith("'")
        if is_whole_argument and (cast.text, type_name.text) == ("::", "text"):
            data = data[: cast.start] + data[type_name.end :]
    return read_body(data.decode())


def read_index(sql: str) -> Statement:
    """Parse the definition of a hypothetical index. `CREATE INDEX ON` may be left out."""
    is_whole = re.match(r"\s*create\s", sql, re.IGNORECASE)
    statement = Statement(sql if is_whole else f"CREATE INDEX ON {sql}")
    trees = parse(statement.sql, statement.visit)
    if len(trees) != 1 or "IndexStmt" not in trees[0]:
        raise InvalidInputError("each hypothetical index is one CREATE INDEX ON table (columns).")
    return statement


def _parse_reads(statement: Statement, *, only_to_plan: bool = False) -> list[Node]:
    """Parse the statement's SQL and record its names. Refuse a write at any depth."""

    def visit(node: Node) -> None:
        """Refuse a node that writes or locks, and record the names in any other."""
        for key in node:
            if key == "intoClause":
                raise DeniedError("SELECT INTO creates a table.", "Leave out INTO.")
            if only_to_plan and key in (*_WRITES, "lockingClause"):
                statement.is_write = True
            elif key == "lockingClause":
                raise DeniedError("FOR UPDATE and FOR SHARE lock rows.", "Leave that clause out.")
            elif key.endswith("Stmt") and key[0].isupper() and key not in _READS:
                # Spell a node such as `AlterTableStmt` as `ALTER TABLE`.
                words = re.sub(r"\B(?=[A-Z])", " ", key.removesuffix("Stmt")).upper()
                hint = _PLAN_HINT if key in _WRITES else _ONLY_READS_HINT
                raise DeniedError(f"{_COMMAND_NAMES.get(key, words)} is not a read.", hint)
        statement.visit(node)

    return parse(statement.sql, visit)


def _strings(nodes: list[Node]) -> list[str]:
    """Return the text of the String nodes in a list."""
    return [node["String"]["sval"] for node in nodes if "String" in node]


def _constant_sql(call: Node) -> list[str]:
    """Return the SQL that a call such as `crosstab(...)` runs, if all of it is constant."""
    *_, name = _strings(call["funcname"])
    arguments = call.get("args", [])
    texts = []
    for position in rules.SQL_ARGUMENTS.get(name, ()):
        match arguments[position : position + 1]:
            case [{"A_Const": {"sval": {"sval": text}}}]:
                texts.append(text)
            case [] | [{"A_Const": {"ival": _}}]:  # crosstab's second argument is optional
                pass
            case _:
                return []
    return texts
