"""Asks PostgreSQL how it would run a statement, with and without hypothetical indexes."""

import json
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from handrail_core import InvalidInputError, TooLargeError, UnavailableError
from handrail_postgres.connection.meter import Budget
from handrail_postgres.connection.session import Record, Session
from handrail_postgres.guard.grammar import Statement, read_index, read_statement
from handrail_postgres.guard.verdict import Guard
from handrail_postgres.operations.inputs import fetch
from handrail_postgres.operations.normalized import with_valid_parameters
from handrail_postgres.sqltext import load_query

_WHOLE_PLAN = Budget(max_bytes=2**20)  # the meter always makes room for one whole row


@dataclass
class Explanation:
    """A statement's plan, in the JSON form that EXPLAIN gives."""

    plan: Record
    caveat: str = ""
    indexes: list[Record] = field(default_factory=list)
    """The hypothetical indexes, each with its `name` in the plan, `definition` and `size`."""
    cost_without_indexes: float = 0
    is_write: bool = False


@dataclass
class PlanRequest:
    """A parsed statement to explain, and the hypothetical indexes to plan it with."""

    statement: Statement
    params: Sequence[Any]
    analyze: bool
    indexes: list[Statement]


def parse_request(
    sql: str, params: Sequence[Any], indexes: Sequence[str], *, analyze: bool
) -> PlanRequest:
    """Check the arguments of `explain_query`, and parse its statement and indexes."""
    if analyze and indexes:
        raise InvalidInputError("a hypothetical index cannot be run.", "Leave out analyze.")
    sql = with_valid_parameters(sql)
    sql = read_statement(sql, only_to_plan=not analyze).without_explain
    statement = read_statement(sql, only_to_plan=not analyze)
    if statement.is_show:
        raise InvalidInputError("SHOW has no plan.", "Run it with query.")
    return PlanRequest(statement, params, analyze, [read_index(index) for index in indexes])


async def explain(session: Session, guard: Guard, request: PlanRequest) -> Explanation:
    """Check the request with the guard, and return the plan."""
    for index in request.indexes:
        await guard.check_definition(session, index)
    admission = await guard.admit(session, request.statement)
    # Parse it without EXPLAIN first, so that an error's position refers to the caller's text.
    portal = await session.parse(request.statement.sql)
    unknown_values = 0 if request.params else len(portal.parameter_types)
    caveats = [admission.caveat]
    if unknown_values:
        if request.analyze:
            raise InvalidInputError(
                "analyze needs the values of $1, $2...",
                "Give params, or leave out analyze for a generic plan.",
            )
        caveats.append("This is the generic plan, for any values. Give params to plan for some.")
        await session.set(plan_cache_mode="force_generic_plan")

    plan = await _fetch_plan(session, request, unknown_values)
    if unknown_values and re.search(r'"Subplans Removed": [1-9]', json.dumps(plan)):
        # The NULLs that stand in for the values have ruled out the partitions.
        await session.set(enable_partition_pruning="off")
        plan = await _fetch_plan(session, request, unknown_values)
        caveats.append("All partitions are shown; a run skips those that its values rule out.")
    explanation = Explanation(
        plan, " ".join(filter(None, caveats)), is_write=request.statement.is_write
    )
    if request.indexes:
        explanation.cost_without_indexes = plan["Plan"]["Total Cost"]
        explanation.indexes = await _create_hypothetical_indexes(session, request.indexes)
        explanation.plan = await _fetch_plan(session, request, unknown_values)
    return explanation


async def _fetch_plan(session: Session, request: PlanRequest, unknown_values: int) -> Record:
    """Run EXPLAIN on the statement, and return its decoded JSON."""
    sql = request.statement.sql
    if unknown_values:  # EXPLAIN's own GENERIC_PLAN needs version 16, and the simple protocol
        name = f"handrail_plan_{secrets.token_hex(8)}"
        await session.run(f"PREPARE {name} AS {request.statement.body}")
        session.clean_up.append(f"DEALLOCATE {name}")
        sql = f"EXECUTE {name} ({', '.join(['NULL'] * unknown_values)})"
    options = "FORMAT JSON, ANALYZE, BUFFERS" if request.analyze else "FORMAT JSON"
    _, fetched = await fetch(session, f"EXPLAIN ({options}) {sql}", request.params, _WHOLE_PLAN)
    if fetched.rows is None:
        raise TooLargeError("the plan is too large to read.", "Explain a part of the statement.")
    [[plan_json]] = fetched.rows
    try:
        plans: list[Record] = json.loads(plan_json or "")
    except RecursionError:
        raise TooLargeError("the plan nests too deeply.", "Run EXPLAIN through query.") from None
    if len(plans) != 1 or "Plan" not in plans[0]:
        raise InvalidInputError(
            "the table's rules replace this write with other statements.",
            "describe_schema shows the table, and pg_rules its rules.",
        )
    return plans[0]


async def _create_hypothetical_indexes(session: Session, indexes: list[Statement]) -> list[Record]:
    """Create the indexes with HypoPG for this call alone, and return their names and sizes."""
    schema = await session.extension_schema("hypopg")
    if not schema:
        raise UnavailableError(
            "hypothetical indexes need the HypoPG extension, which this database lacks.",
            "An administrator can install it, and run CREATE EXTENSION hypopg.",
        )
    session.clean_up.append(f"SELECT {schema}.hypopg_reset()")  # they outlive a rollback
    definitions = [index.sql for index in indexes]
    return await session.query_catalog(
        load_query("hypothetical").format(schema=schema), indexes=definitions
    )
