"""Asks PostgreSQL how it would run a statement, with and without indexes that do not exist."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from handrail_core import InvalidInputError, TooLargeError, UnavailableError
from handrail_postgres.connection.session import Record, Session
from handrail_postgres.guard.grammar import Statement, read_index, read_statement
from handrail_postgres.guard.verdict import Guard
from handrail_postgres.reading import Window, read
from handrail_postgres.sqltext import load

_WHOLE_PLAN = Window(max_bytes=2**20)


@dataclass
class Explanation:
    """A plan, in EXPLAIN's own JSON."""

    plan: Record
    caveat: str = ""
    indexes: list[Record] = field(default_factory=list)
    """The hypothetical ones: each with its `name` in the plan, `definition` and `size`."""
    cost_without_indexes: float = 0


@dataclass
class Question:
    """What is to be explained."""

    statement: Statement
    params: Sequence[Any]
    analyze: bool
    indexes: list[Statement]


def read_question(
    sql: str, params: Sequence[Any], indexes: Sequence[str], *, analyze: bool
) -> Question:
    if analyze and indexes:
        raise InvalidInputError("an index that does not exist cannot be run.", "Leave out analyze.")
    statement = read_statement(read_statement(sql).explained)
    if statement.is_show:
        raise InvalidInputError("SHOW has no plan.", "Run it with query.")
    return Question(statement, params, analyze, [read_index(index) for index in indexes])


async def explain(session: Session, guard: Guard, question: Question) -> Explanation:
    for index in question.indexes:
        await guard.check(session, index)
    admission = await guard.admit(session, question.statement)
    # Parsed alone first, so that an error's position is one in the caller's own text.
    await session.parse(question.statement.sql)
    explanation = Explanation(await _plan(session, question), admission.caveat)
    if question.indexes:
        explanation.cost_without_indexes = explanation.plan["Plan"]["Total Cost"]
        explanation.indexes = await _imagine(session, question.indexes)
        explanation.plan = await _plan(session, question)
    return explanation


async def _plan(session: Session, question: Question) -> Record:
    options = "FORMAT JSON, ANALYZE, BUFFERS" if question.analyze else "FORMAT JSON"
    sql = f"EXPLAIN ({options}) {question.statement.sql}"
    result = await read(session, sql, question.params, _WHOLE_PLAN)
    if question.indexes:
        await session.connection.close_portal()
    try:
        plan: Record = json.loads(result.rows[0][0] or "")[0]
    except RecursionError:
        raise TooLargeError("the plan nests too deeply.", "Run EXPLAIN through query.") from None
    return plan


async def _imagine(session: Session, indexes: list[Statement]) -> list[Record]:
    if not (schema := await session.extension_schema("hypopg")):
        raise UnavailableError(
            "hypothetical indexes need the HypoPG extension, which this database lacks.",
            "An administrator can install it, and run CREATE EXTENSION hypopg.",
        )
    session.clean_up.append(f"SELECT {schema}.hypopg_reset()")  # they outlive a rollback
    definitions = [index.sql for index in indexes]
    return await session.catalog(load("hypothetical").format(schema=schema), indexes=definitions)
