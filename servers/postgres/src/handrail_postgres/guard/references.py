"""What a piece of code refers to."""

import re
from typing import Literal, NamedTuple

FIRST_USER_OID = 16384
WHOLE_ROW = 0

Kind = Literal[
    "function", "field", "indexed", "operator", "relation",
    "value", "input", "cast",
    "any_type", "any_table",
]  # fmt: skip
"""`field` is `x.name`, which calls the function `name(x)` if `x` has no such column. `indexed` is a
function that an index calls on a column, which a read plans but does not run.

A type is used in one of three ways, each of which includes the one before. A `value` is printed
and compared. An `input` is built, which runs a domain's checks. A `cast` may be converted.

`any_type` and `any_table` stand for all of them, where only an argument's value would tell which.
"""


class Reference(NamedTuple):
    """An object by its OID, or whatever may be meant by a name."""

    kind: Kind
    name: str = ""
    schema: str = ""
    oid: int = 0
    columns: tuple[int, ...] = (WHOLE_ROW,)
    """For one of the system's relations, the numbers of the columns that are read."""


UNWRITTEN = frozenset(
    {
        # BETWEEN, IN, CASE, NULLIF and USING look these up by name, like any other operator.
        *(Reference("operator", name) for name in ("=", "<>", "<", "<=", ">", ">=")),
        # The casts that users have added between built-in types.
        Reference("cast"),
    }
)
"""What any SQL text may use without naming it."""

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
_CALL = re.compile(r":(?:op)?funcid (\d+) [^{}]*:args (\(\{(?:RELABELTYPE :arg \{)?VAR)?")
_RETURNS_A_RECORD = re.compile(r":funcresulttype\s+2249\b")


def in_tree(tree: str | None) -> set[Reference]:
    """What a statement or an expression uses, from the text of PostgreSQL's own resolved tree."""
    references = set()
    for kind, pattern in _TREE_PATTERNS.items():
        # `json_populate_record(ROW(x), ...)` builds values of the types that it is given.
        used_as = "input" if kind == "value" and _RETURNS_A_RECORD.search(tree or "") else kind
        oids = map(int, re.findall(r"\d+", " ".join(pattern.findall(tree or ""))))
        references |= by_oid(used_as, *oids)
    return {_with_columns(reference, tree or "") for reference in references}


def in_planned(tree: str | None) -> set[Reference]:
    """What planning can run of an index's expression, or its like: the calls on constants."""
    references = {reference for reference in in_tree(tree) if reference.kind == "input"}
    for oid, on_column in _CALL.findall(tree or ""):
        if int(oid) >= FIRST_USER_OID:
            references.add(Reference("indexed" if on_column else "function", oid=int(oid)))
    return references


def _with_columns(reference: Reference, tree: str) -> Reference:
    """Narrow a relation to the columns whose privileges PostgreSQL itself would check."""
    if reference.kind != "relation" or reference.oid >= FIRST_USER_OID:
        return reference
    in_its_node = rf":relid\s+{reference.oid}\s[^{{}}]*?"
    selected = re.findall(rf"{in_its_node}:selectedCols\s+\(b([\s\d]*)\)", tree)
    if len(selected) != len(re.findall(f"{in_its_node}:relkind", tree)):
        return reference
    numbers = {int(bit) - _COLUMN_BIT_OFFSET for bit in " ".join(selected).split()}
    return reference._replace(columns=tuple(sorted(numbers)))


def by_oid(kind: Kind, *oids: int | str) -> set[Reference]:
    """Built-in types and operators are left out: none of them runs anything of concern."""
    lowest = 1 if kind in ("function", "relation") else FIRST_USER_OID
    return {Reference(kind, oid=int(oid)) for oid in oids if int(oid) >= lowest}
