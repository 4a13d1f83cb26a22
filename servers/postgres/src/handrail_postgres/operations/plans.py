"""Asks PostgreSQL how it would run a statement, with and without hypothetical indexes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from handrail_core import InvalidInputError, TooLargeError, UnavailableError
from handrail_postgres.connection.session import Record, Session
from handrail_postgres.guard.grammar import Statement, read_index, read_statement
from handrail_postgres.guard.verdict import Guard
from handrail_postgres.operations.rows import Window, read_rows
from handrail_postgres.sqltext import load_query

_WHOLE_PLAN = Window(max_bytes=2**20)


@dataclass
class Explanation:
    """A statement's plan, in the JSON form that EXPLAIN gives."""

    plan: Record
    caveat: str = ""
    indexes: list[Record] = field(default_factory=list)
    """The hypothetical indexes, each with its `name` in the plan, `definition` and `size`."""
    cost_without_indexes: float = 0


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
    statement = read_statement(read_statement(sql).without_explain)
    if statement.is_show:
        raise InvalidInputError("SHOW has no plan.", "Run it with query.")
    return PlanRequest(statement, params, analyze, [read_index(index) for index in indexes])


async def explain(session: Session, guard: Guard, request: PlanRequest) -> Explanation:
    """Check the request with the guard, and return the plan."""
    for index in request.indexes:
        await guard.check_definition(session, index)
    admission = await guard.admit(session, request.statement)
    # Parse it without EXPLAIN first, so that an error's position refers to the caller's text.
    await session.parse(request.statement.sql)
    explanation = Explanation(await _fetch_plan(session, request), admission.caveat)
    if request.indexes:
        explanation.cost_without_indexes = explanation.plan["Plan"]["Total Cost"]
        explanation.indexes = await _create_hypothetical_indexes(session, request.indexes)
        explanation.plan = await _fetch_plan(session, request)
    return explanation


async def _fetch_plan(session: Session, request: PlanRequest) -> Record:
    """Run EXPLAIN on the statement, and return its decoded JSON."""
    options = "FORMAT JSON, ANALYZE, BUFFERS" if request.analyze else "FORMAT JSON"
    sql = f"EXPLAIN ({options}) {request.statement.sql}"
    result = await read_rows(session, sql, request.params, _WHOLE_PLAN)
    if request.indexes:  # a second EXPLAIN follows in this transaction
        await session.connection.close_portal()
    [[plan_json]] = result.rows
    try:
        plan: Record = json.loads(plan_json or "")[0]
    except RecursionError:
        raise TooLargeError("the plan nests too deeply.", "Run EXPLAIN through query.") from None
    return plan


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
