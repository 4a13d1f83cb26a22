"""Judges one object of the catalog: whether it is harmful itself, and what else it can run."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from handrail_core import HandrailError
from handrail_postgres.connection.session import Record
from handrail_postgres.guard import rules
from handrail_postgres.guard.grammar import read_body, read_view
from handrail_postgres.guard.overloads import counted_references
from handrail_postgres.guard.plpgsql import read_plpgsql
from handrail_postgres.guard.references import (
    FIRST_USER_OID,
    WHOLE_ROW,
    Kind,
    Reference,
    by_oid,
    in_planned,
    in_tree,
    only_planned,
)
from handrail_postgres.sqltext import split_search_path

_BODY_READERS = {"sql": read_body, "plpgsql": read_plpgsql}
_NOUN_BY_RELKIND = {"v": "view", "m": "view", "f": "foreign table"}
# In a stored parse tree, command types 2 to 5 are UPDATE, INSERT, DELETE and MERGE.
_WRITES_OR_LOCKS = re.compile(r":commandType [2-5] |:hasForUpdate true")


@dataclass(eq=False)
class CatalogObject:
    """What the guard knows about a function, an operator, a relation or a type.

    "The read-only role" below is `pg_read_all_data`, to which the guard may switch a superuser.
    """

    noun: str
    """What to call it in a message, such as "function" or "view"."""
    schema: str
    name: str
    oid: int = 0
    harm: str = ""
    """Why it is refused, or an empty string if it is harmless itself."""
    uses: set[Reference] = field(default_factory=set)
    """What it can run or read."""
    takes: tuple[int, ...] = ()
    """The types of the arguments that it must be given."""
    columns: tuple[int, ...] = ()
    """The numbers of the columns that are read from it."""
    holds_samples: bool = False
    """Whether what is read from it holds values copied from any table, as statistics do."""
    filled_from: set[Reference] = field(default_factory=set)
    """What a materialized view read when it was filled."""
    row_security: bool = False
    filters_current_role: bool = False
    """Whether its row security applies to the current role."""
    exempt_owner: int = 0
    """The OID of its owner, unless row security is forced on the owner too."""
    acts_as: int = 0
    """The OID of its owner, if it reads as that role and not as its caller."""
    bypasses_row_security: bool = False
    """Whether its owner is exempt from all row security."""
    policies: set[Reference] = field(default_factory=set)
    """What its row security policies run, for the roles to which they apply."""
    checks: set[Reference] = field(default_factory=set)
    """What its CHECK constraints run."""
    sets_constraint_exclusion: bool = False
    """Whether it sets `constraint_exclusion` for itself, so that we cannot turn that off."""
    schemas: frozenset[str] = frozenset()
    """The schemas that it adds to the search path while it runs."""
    takes_any_type: bool = False
    """Whether it is polymorphic, and so may build or convert a value of any type."""
    is_user_code: bool = False
    """Whether it is a function or a view that is not built in."""
    depends_on_role: bool = False
    """Whether the read-only role could get a different answer from it."""
    needs_login_role: bool = False
    """Whether the read-only role cannot use it at all, and it runs no hidden SQL."""

    @property
    def display_name(self) -> str:
        """The name, with its schema unless that is one of the two usual ones."""
        if self.schema in ("pg_catalog", "public"):
            return self.name
        return f"{self.schema}.{self.name}"

    def __str__(self) -> str:
        return f"{self.noun} {self.display_name}"


def judge(row: Record, reference: Reference) -> CatalogObject | None:
    """Judge the object that `row` defines. Return None if this reference cannot run it."""
    found = _judge_by_kind(row, reference)
    if found:
        found.oid = int(row["oid"])
        found.takes = tuple(map(int, row.get("arguments") or ()))
        found.acts_as = row.get("acts_as") or 0
        found.bypasses_row_security = bool(row.get("owner_bypasses"))
    return found


def _judge_by_kind(row: Record, reference: Reference) -> CatalogObject | None:
    """Choose how to judge a row, by the way in which its object is used."""
    # A resolved tree lists its casts, but a call by name may need any cast of its types.
    type_use: Kind = "cast" if reference.name else "input"
    match reference.kind:
        case "function" | "field" | "indexed" | "planned" | "sql_call":
            return _judge_call(row, reference.kind, type_use)
        case "relation":
            return _judge_relation(row, reference.columns)
        case "written":
            # The planner adds the table's defaults, rules and policies to a write.
            uses = in_tree(row["on_write"]) | by_oid("input", row["row_type"])
            uses |= _children(row)
            uses = {use for use in uses if use.kind != "relation" or use.oid != int(row["oid"])}
            noun = _NOUN_BY_RELKIND.get(row["kind"], "table")
            return CatalogObject(noun, row["schema"], row["name"], uses=only_planned(uses))
        case "operator":
            uses = by_oid("function", *row["functions"]) | by_oid(type_use, *row["types"])
            uses |= by_oid("operator", *row["operators"])
            return CatalogObject("operator", row["schema"], row["name"], uses=uses)
        case "any_type" | "any_table":
            noun = "domain" if reference.kind == "any_type" else "table"
            return CatalogObject(noun, row["schema"], row["name"], uses=in_tree(row["tree"]))
        case _:
            return _judge_type(row, reference.kind)


def _judge_call(row: Record, called_as: Kind, type_use: Kind) -> CatalogObject | None:
    """Judge a function for one way of calling it. Return None if that runs none of its code."""
    if not _can_run(row, called_as):
        if called_as != "planned":
            return None
        # The planner may still evaluate the casts of its arguments.
        uses = by_oid(type_use, *row["types"])
        return CatalogObject("function", row["schema"], row["name"], uses=uses)
    function = _judge_function(row, type_use)
    # We know which arguments hold the SQL only for the functions as their makers declare them.
    is_original = row["extension"] or function.schema == "pg_catalog"
    if called_as == "sql_call" and is_original and function.harm == rules.RUNS_GIVEN_SQL:
        function.harm = ""
    return function


def _can_run(function: Record, called_as: Kind) -> bool:
    """Return whether a reference of this kind can cause any of the function's code to run."""
    if called_as == "indexed":
        # The planner only evaluates calls on constants, in default arguments or an inlined body.
        return bool(function["has_defaults"] or function["language"] == "sql")
    if called_as == "planned":  # the planner evaluates no volatile function, but may inline one
        return not function["volatile"] or _can_run(function, "indexed")
    if called_as == "field":  # `x.name` calls `name(x)`
        return bool(function["takes_one"])
    return True


def _judge_function(row: Record, type_use: Kind) -> CatalogObject:
    """Judge a row of functions.sql: a built-in by its name, and any other by its language."""
    name, language = row["name"], row["language"]
    function = CatalogObject("function", row["schema"], name, depends_on_role=row["restricted"])
    if rules.EVALUATES_ANY_TABLE.fullmatch(name):
        function.uses = {Reference("any_table")}
    if int(row["oid"]) < FIRST_USER_OID:
        function.harm = rules.judge_built_in(name, volatile=row["volatile"])
        function.depends_on_role |= rules.DEPENDS_ON_ROLE.fullmatch(name) is not None
        function.needs_login_role = row["restricted"] and not rules.RUNS_SQL.fullmatch(name)
        if rules.CHECKS_ANY_TYPE.fullmatch(name):
            function.uses = {Reference("any_type")}
        return function

    function.is_user_code = True
    function.uses |= in_tree(row["trees"]) | by_oid("function", *row["functions"])
    function.uses |= by_oid("operator", row["sort_operator"] or 0)
    function.uses |= by_oid("cast" if language in _BODY_READERS else type_use, *row["types"])
    function.depends_on_role |= _may_read_current_role(row["trees"])
    if language == "c":
        # Extensions seldom declare the volatility of functions that only PostgreSQL itself calls.
        volatile = row["volatile"] and not row["is_support"]
        function.harm = rules.judge_c_function(
            row["library"], row["source"], volatile=volatile, in_extension=bool(row["extension"])
        )
        function.depends_on_role |= not row["immutable"]
        function.holds_samples = rules.SHOWS_STATISTICS.fullmatch(row["source"]) is not None
        runs_sql = rules.RUNS_SQL.fullmatch(row["source"])
        function.needs_login_role = (row["restricted"] or row["is_wrapper"]) and not runs_sql
    elif language in _BODY_READERS:
        if not rules.is_trusted_body(row["extension"], name):
            _judge_body(function, row)
    elif language != "internal":  # an alias of a built-in, which is already in `uses`
        function.harm = f"is written in {language}, which the guard cannot read"
    return function


def _judge_body(function: CatalogObject, row: Record) -> None:
    """Add to `function` what its SQL or PL/pgSQL body and its SET clauses can do."""
    if _WRITES_OR_LOCKS.search(row["trees"]):  # a BEGIN ATOMIC body is stored as a tree
        function.harm = "writes or locks rows"
    settings = _parse_settings(row["settings"])
    try:
        body = _BODY_READERS[row["language"]](row["source"])
    except HandrailError as error:
        reason = error.problem.partition("\n")[0].rstrip(".")
        function.harm = f"cannot be shown to only read: {reason}"
        return
    has_usual_strings = settings.get("standard_conforming_strings", "on").lower() in ("on", "true")
    if not has_usual_strings and "\\" in row["source"]:
        function.harm = "changes how the strings in its own body are read"
    function.uses |= counted_references(body)
    function.takes_any_type = row["takes_any_type"]
    function.sets_constraint_exclusion = "constraint_exclusion" in settings

    path = split_search_path(settings.get("search_path", ""))
    set_roles = [settings.get("role"), settings.get("session_authorization")]
    # "$user" on a search path means the schema that is named after the running role.
    function.schemas = frozenset(filter(None, [*path, row["runs_as"], *set_roles]))
    if body.depends_on_role or "$user" in path or any(set_roles):
        function.depends_on_role = True


def _judge_relation(row: Record, columns: tuple[int, ...]) -> CatalogObject:
    """Judge a row of relations.sql. `columns` are the numbers of the columns that are read."""
    name, kind = row["name"], row["kind"]
    relation = CatalogObject(_NOUN_BY_RELKIND.get(kind, "table"), row["schema"], name)
    relation.columns = columns
    relation.holds_samples = kind == "t"  # a TOAST table holds another table's long values
    if int(row["oid"]) < FIRST_USER_OID:
        # The code of a system view is trusted. Only the secrets that it shows are a concern.
        columns_read = [
            column
            for number, column in enumerate(row["columns"], 1)
            if number in columns or WHOLE_ROW in columns
        ]
        if name not in rules.STATISTICS or row["secrets_sampled"]:
            relation.harm = rules.judge_system_relation(name, columns_read)
        relation.holds_samples |= rules.holds_samples(name, columns_read)
        relation.depends_on_role = True
        return relation

    is_foreign = kind == "f"
    options = _parse_settings(row["options"])
    if "program" in options:
        relation.harm = "runs a program on the server"
    relation.is_user_code = kind == "v"
    defined_by = _view_references(row)
    if kind == "m":
        relation.filled_from = defined_by
    else:
        relation.uses = defined_by
    relation.uses |= _children(row) | by_oid("function", *row["functions"])
    relation.uses |= in_planned(row["planned"]) | in_tree(row["rechecked"])
    relation.checks = in_tree(row["checks"])
    if is_foreign:
        relation.uses |= by_oid("input", row["row_type"])  # its rows arrive as text
        # We cannot inspect the remote database, but it may be this one or a copy of it. So the
        # local relation that has the remote name is judged too.
        remote_name = options.get("table_name", relation.name)
        remote_schema = options.get("schema_name", relation.schema)
        relation.uses.add(Reference("relation", remote_name, remote_schema))
    relation.policies = in_tree(row["policies"])
    relation.row_security = row["row_security"]
    relation.filters_current_role = row["policies_apply"]
    relation.exempt_owner = row["exempt_owner"] or 0
    if row["policies_apply"]:
        relation.uses |= relation.policies
    if row["row_security"] or is_foreign or _may_read_current_role(row["definition"]):
        relation.depends_on_role = True
    return relation


def _view_references(row: Record) -> set[Reference]:
    """Return what a view's definition uses, including any constant SQL in it."""
    # Before version 16, the definition also lists the view itself.
    references = {use for use in in_tree(row["definition"]) if use.oid != int(row["oid"])}
    if row["source"]:
        with suppress(HandrailError):  # then the function that runs the SQL stays, and is refused
            by_name = counted_references(read_view(row["source"]))
            return by_name | (references - by_oid("function", *row["sql_runners"]))
    return references


def _children(row: Record) -> set[Reference]:
    """Return references to a table's children. Which columns are read is judged on the parent."""
    return {child._replace(columns=()) for child in by_oid("relation", *row["children"])}


def _judge_type(row: Record, used_as: Kind) -> CatalogObject:
    """Judge a row of types.sql. What a type can run depends on how it is used."""
    uses = by_oid("function", *row["functions"]) | by_oid(used_as, *row["parts"])
    if used_as != "value":
        uses |= in_tree(row["checks"])
    if used_as == "cast":
        uses |= by_oid("function", *row["casts"])
    return CatalogObject("type", row["schema"], row["name"], uses=uses)


def _parse_settings(settings: list[str] | None) -> dict[str, str]:
    """Turn the catalog's list of `name=value` strings into a dictionary."""
    return dict(setting.split("=", 1) for setting in settings or ())


def _may_read_current_role(tree: str | None) -> bool:
    """Return whether a stored parse tree uses CURRENT_USER or a similar keyword."""
    return "{SQLVALUEFUNCTION" in (tree or "")
