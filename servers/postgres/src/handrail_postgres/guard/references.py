"""References to catalog objects, and how to find them in PostgreSQL's stored parse trees."""

import re
from typing import Literal, NamedTuple

FIRST_USER_OID = 16384
"""Objects with a lower OID are built into PostgreSQL."""
WHOLE_ROW = 0
"""The column number that stands for every column."""
ANY_NUMBER = 100
"""The most arguments that a function can take."""

Kind = Literal[
    "function", "field", "indexed", "planned", "sql_call",
    "operator", "relation", "written",
    "value", "input", "cast",
    "any_type", "any_table",
]  # fmt: skip
"""The ways in which code can use an object.

`field` is `x.name`, which calls the function `name(x)` if `x` has no such column. `indexed` is a
function that an index calls on a column, which a read plans but does not run. `planned` is a call
in a write that is only explained, and `written` is a relation in one. `sql_call` is a call of a
function such as `crosstab`, whose SQL is a constant that is judged along with the statement.

A type is used in one of three ways, each of which includes the one before. A `value` is printed
and compared. An `input` is built, which runs a domain's checks. A `cast` may be converted.

`any_type` and `any_table` stand for every type or table. They are used for a function whose
argument chooses one at run time.
"""


class Reference(NamedTuple):
    """A use of one object by its OID, or of every object that has a given name."""

    kind: Kind
    name: str = ""
    schema: str = ""
    oid: int = 0
    columns: tuple[int, ...] = (WHOLE_ROW,)
    """For a relation, the numbers of the columns that are read."""
    untyped: int = ANY_NUMBER
    """For a call or an operator, how many of its arguments could be taken for any type."""


IMPLICIT_REFERENCES = frozenset(
    {
        # BETWEEN, IN, CASE, NULLIF and USING look these up by name, like any other operator.
        *(Reference("operator", name) for name in ("=", "<>", "<", "<=", ">", ">=")),
        # The casts that users have added between built-in types.
        Reference("cast"),
    }
)
"""What any SQL text may use without naming it."""

# The fields of a stored parse tree (`pg_node_tree`) that hold OIDs, by the kind of object.
_TREE_FIELDS: dict[Kind, str] = {
    "function": "funcid|opfuncid|aggfnoid|winfnoid|tsmhandler|startInRangeFunc|endInRangeFunc",
    "operator": "opno|opnos|eqop|sortop|cycle_mark_neop",
    "relation": "relid",
    "input": "(?:func|op)?resulttype|consttype|paramtype|row_typeid|typid|coltypes|funccoltypes",
    "value": "vartype",
}
_TREE_PATTERNS = {
    kind: re.compile(rf":(?:{fields})\s+(\d+|\(o[\s\d]+)") for kind, fields in _TREE_FIELDS.items()
}
_COLUMN_BIT_OFFSET = 7  # the bits before it stand for system columns
# A function call. The second group matches if its first argument is a column.
_CALL = re.compile(r":(?:op)?funcid (\d+) [^{}]*:args (\(\{(?:RELABELTYPE :arg \{)?VAR)?")
_RETURNS_A_RECORD = re.compile(r":funcresulttype\s+2249\b")


def in_tree(tree: str | None) -> set[Reference]:
    """Return the references in the text of a parse tree whose names PostgreSQL has resolved."""
    if not tree:
        return set()
    references = set()
    for kind, pattern in _TREE_PATTERNS.items():
        used_as = kind
        # `json_populate_record(ROW(x), ...)` builds values of the types that it is given.
        if kind == "value" and _RETURNS_A_RECORD.search(tree):
            used_as = "input"
        oids = re.findall(r"\d+", " ".join(pattern.findall(tree)))
        references |= by_oid(used_as, *oids)
    return {_with_columns(reference, tree) for reference in references}


def in_planned(tree: str | None) -> set[Reference]:
    """Return what the planner can run of an index, statistics or partition expression.

    The planner evaluates calls on constants, but not calls on columns.
    """
    references = {reference for reference in in_tree(tree) if reference.kind == "input"}
    for oid, on_column in _CALL.findall(tree or ""):
        if int(oid) >= FIRST_USER_OID:
            references.add(Reference("indexed" if on_column else "function", oid=int(oid)))
    return references


def only_planned(references: set[Reference]) -> set[Reference]:
    """Return what the planner can use of the references of a write that is not run."""
    calls = {one for one in references if one.kind == "function"}
    planned = {call._replace(kind="planned") for call in calls}
    written = {one._replace(kind="written") for one in references if one.kind == "relation"}
    return (references - calls) | planned | written


def _with_columns(reference: Reference, tree: str) -> Reference:
    """Limit a reference to a relation to the columns that the tree reads.

    These are the columns whose privileges PostgreSQL itself checks. If any use of the relation
    does not list them, the reference keeps the whole row.
    """
    if reference.kind != "relation":
        return reference
    in_its_node = rf":relid\s+{reference.oid}\s[^{{}}]*?"
    selected = re.findall(rf"{in_its_node}:selectedCols\s+\(b([\s\d]*)\)", tree)
    if len(selected) != len(re.findall(f"{in_its_node}:relkind", tree)):
        return reference
    numbers = {int(bit) - _COLUMN_BIT_OFFSET for bit in " ".join(selected).split()}
    return reference._replace(columns=tuple(sorted(numbers)))


def by_oid(kind: Kind, *oids: int | str) -> set[Reference]:
    """Return references to these OIDs, except built-in types and operators, which are safe."""
    lowest = 1 if kind in ("function", "relation") else FIRST_USER_OID
    return {Reference(kind, oid=int(oid)) for oid in oids if int(oid) >= lowest}
