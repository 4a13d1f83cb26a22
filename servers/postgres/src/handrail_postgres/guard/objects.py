"""Judges one row of the catalog: is it harmful itself, and what else can it set off?"""

import re
from dataclasses import dataclass, field

from handrail_core import HandrailError
from handrail_postgres.connection.session import Record
from handrail_postgres.guard import rules
from handrail_postgres.guard.grammar import read_body
from handrail_postgres.guard.plpgsql import read_plpgsql
from handrail_postgres.guard.references import (
    FIRST_USER_OID,
    WHOLE_ROW,
    Kind,
    Reference,
    by_oid,
    in_planned,
    in_tree,
)
from handrail_postgres.sqltext import split_path

_READERS = {"sql": read_body, "plpgsql": read_plpgsql}
_RELATIONS = {"v": "view", "m": "view", "f": "foreign table"}


@dataclass(eq=False)
class CatalogObject:
    """A function, an operator, a relation or a type, as the guard sees it."""

    noun: str
    schema: str
    name: str
    harm: str = ""
    """Why it is refused; empty if only what it uses matters."""
    uses: set[Reference] = field(default_factory=set)
    policies: set[Reference] = field(default_factory=set)
    """What its row security runs, where that applies."""
    checks: set[Reference] = field(default_factory=set)
    """What its CHECK constraints run."""
    uses_checks: bool = False
    """It has a `constraint_exclusion` of its own, which we cannot turn off."""
    schemas: frozenset[str] = frozenset()
    """What it adds to the search path while it runs."""
    takes_any_type: bool = False
    """It is polymorphic, and so may build or convert a value of any type that it is given."""
    is_users_code: bool = False
    depends_on_role: bool = False
    """The lesser role might see less of it, or something else."""
    privileged: bool = False
    """It runs no SQL that we cannot see, and the lesser role cannot use it at all."""

    def __str__(self) -> str:
        schema = "" if self.schema in ("pg_catalog", "public") else f"{self.schema}."
        return f"{self.noun} {schema}{self.name}"


def judge(row: Record, reference: Reference) -> CatalogObject | None:
    """None if the reference cannot set this one off."""
    # A resolved tree spells out its casts. A call by name may need any cast of its types.
    types_as: Kind = "cast" if reference.name else "input"
    match reference.kind:
        case "function" | "field" | "indexed":
            return _function(row, types_as) if _can_run(row, reference.kind) else None
        case "relation":
            return _relation(row, reference.columns)
        case "operator":
            uses = by_oid("function", *row["functions"]) | by_oid(types_as, *row["types"])
            uses |= by_oid("operator", *row["operators"])
            return CatalogObject("operator", row["schema"], row["name"], uses=uses)
        case "any_type" | "any_table":
            noun = "domain" if reference.kind == "any_type" else "table"
            return CatalogObject(noun, row["schema"], row["name"], uses=in_tree(row["tree"]))
        case _:
            return _type(row, reference.kind)


def _can_run(function: Record, called_as: Kind) -> bool:
    if called_as == "indexed":  # it may bring constant calls, in its defaults or once it is inlined
        return bool(function["has_defaults"] or function["language"] == "sql")
    return called_as != "field" or bool(function["takes_one"])


def _function(row: Record, types_as: Kind) -> CatalogObject:
    name, language = row["name"], row["language"]
    function = CatalogObject("function", row["schema"], name, depends_on_role=row["restricted"])
    if rules.EVALUATES_ANY_TABLE.fullmatch(name):
        function.uses = {Reference("any_table")}
    if int(row["oid"]) < FIRST_USER_OID:
        function.harm = rules.judge_built_in(name, volatile=row["volatile"])
        function.depends_on_role |= rules.DEPENDS_ON_ROLE.fullmatch(name) is not None
        function.privileged = row["restricted"] and not rules.RUNS_SQL.fullmatch(name)
        if rules.CHECKS_ANY_TYPE.fullmatch(name):
            function.uses = {Reference("any_type")}
        return function

    function.is_users_code = True
    function.uses |= in_tree(row["trees"]) | by_oid("function", *row["functions"])
    function.uses |= by_oid("operator", row["sort_operator"] or 0)
    function.uses |= by_oid("cast" if language in _READERS else types_as, *row["types"])
    function.depends_on_role |= _asks_who(row["trees"])
    if language == "c":
        function.harm = rules.judge_c_function(
            row["library"], row["source"], volatile=row["volatile"], in_extension=row["extension"]
        )
        function.depends_on_role |= not row["immutable"]
        runs_sql = rules.RUNS_SQL.fullmatch(row["source"])
        function.privileged = (row["restricted"] or row["is_wrapper"]) and not runs_sql
    elif language in _READERS:
        _read_source(function, row)
    elif language != "internal":  # that is another name for the built-ins in `functions`
        function.harm = f"is written in {language}, which the guard cannot read"
    return function


def _read_source(function: CatalogObject, row: Record) -> None:
    if re.search(r":commandType [2-5] |:hasForUpdate true", row["trees"]):  # in BEGIN ATOMIC
        function.harm = "writes or locks rows"
    settings = _pairs(row["settings"])
    try:
        body = _READERS[row["language"]](row["source"])
    except HandrailError as error:
        reason = error.problem.partition("\n")[0].rstrip(".")
        function.harm = f"cannot be shown to only read: {reason}"
        return
    if "standard_conforming_strings" in settings and "\\" in row["source"]:
        function.harm = "changes how the strings in its own body are read"
    function.uses |= body.references
    function.takes_any_type = row["takes_any_type"]
    function.uses_checks = "constraint_exclusion" in settings
    function.depends_on_role |= body.asks_who
    path = split_path(settings.get("search_path", ""))
    # "$user" on a path names the schema of whoever the function runs as.
    users = row["runs_as"], settings.get("role"), settings.get("session_authorization")
    function.schemas = frozenset(filter(None, (*path, *users)))
    function.depends_on_role |= "$user" in path or any(users[1:])


def _relation(row: Record, columns: tuple[int, ...]) -> CatalogObject:
    name, kind = row["name"], row["kind"]
    relation = CatalogObject(_RELATIONS.get(kind, "table"), row["schema"], name)
    if int(row["oid"]) < FIRST_USER_OID:  # the system's views are trusted, but for what they show
        read = [
            c for at, c in enumerate(row["columns"], 1) if at in columns or WHOLE_ROW in columns
        ]
        if name not in rules.STATISTICS or row["secrets_sampled"]:
            relation.harm = rules.judge_system_relation(name, read)
        relation.depends_on_role = True
        return relation
    options = _pairs(row["options"])
    if "program" in options:
        relation.harm = "runs a program on the server"
    relation.is_users_code = kind == "v"
    relation.uses = in_tree(row["definition"]) - by_oid("relation", row["oid"])
    relation.uses |= by_oid("relation", *row["children"]) | by_oid("function", *row["functions"])
    relation.uses |= in_planned(row["planned"]) | in_tree(row["rechecked"])
    relation.checks = in_tree(row["checks"])
    if kind == "f":  # the far side cannot be seen, but it may be this database, or its like
        relation.uses |= by_oid("input", row["row_type"])  # its rows arrive as text
        far = {"table_name": name, "schema_name": row["schema"]} | options
        relation.uses.add(Reference("relation", far["table_name"], far["schema_name"]))
    relation.policies = in_tree(row["policies"])
    if row["policies_apply"]:
        relation.uses |= relation.policies
    relation.depends_on_role = row["row_security"] or kind == "f" or _asks_who(row["definition"])
    return relation


def _type(row: Record, used_as: Kind) -> CatalogObject:
    uses = by_oid("function", *row["functions"]) | by_oid(used_as, *row["parts"])
    if used_as != "value":
        uses |= in_tree(row["checks"])
    if used_as == "cast":
        uses |= by_oid("function", *row["casts"])
    return CatalogObject("type", row["schema"], row["name"], uses=uses)


def _pairs(settings: list[str] | None) -> dict[str, str]:
    return dict(setting.split("=", 1) for setting in settings or ())


def _asks_who(tree: str | None) -> bool:
    return "{SQLVALUEFUNCTION" in (tree or "")
