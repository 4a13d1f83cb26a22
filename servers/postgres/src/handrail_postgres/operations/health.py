"""Checks a database's health. Each check is a query in sql/health that lists problems."""

from collections.abc import Callable
from dataclasses import dataclass, field

from handrail_postgres.connection.session import Record, Session
from handrail_postgres.operations.locks import as_tree
from handrail_postgres.sqltext import load_query


@dataclass(frozen=True)
class Check:
    """One health check: the name of its query, and how to present its rows."""

    query: str
    title: str
    advice: str = ""
    reads_other_sessions: bool = False
    """Whether it needs the details of other sessions, which only some roles may read."""
    extension: str = ""
    """The extension that it needs, if any."""
    arrange: Callable[[list[Record]], list[Record]] = list
    """Turns the query's rows into those that are shown."""


@dataclass
class Finding:
    """The rows that a check found."""

    check: Check
    rows: list[Record] = field(default_factory=list)
    obstacle: str = ""
    """Why the check could not run, or could see only a part."""


CHECKS = {
    "activity": (
        Check(
            "blocking",
            "Blocked queries",
            "A row with > waits for the row above it that has one less.",
            reads_other_sessions=True,
            arrange=as_tree,
        ),
        Check(
            "prepared",
            "Prepared transactions",
            "Each keeps its locks and holds back VACUUM until COMMIT or ROLLBACK PREPARED.",
        ),
        Check("long", "Queries and transactions open for over a second", reads_other_sessions=True),
        Check("connections", "Connections"),
    ),
    "statements": (
        Check(
            "statements",
            "Slowest statements, by total time",
            "explain_query takes a query as it is, with its $1.",
            reads_other_sessions=True,
            extension="pg_stat_statements",
        ),
    ),
    "indexes": (
        Check("unused", "Unused indexes", "Counted on this server only; replicas may use them."),
        Check("duplicate", "Duplicate indexes"),
        Check("invalid", "Invalid indexes", "Rebuild or drop them, unless they are being built."),
        Check("unindexed", "Foreign keys without an index", "Deletes of their targets scan them."),
    ),
    "vacuum": (
        Check("vacuum", "Tables due for VACUUM or ANALYZE"),
        Check("wraparound", "Wraparound", "Writes stop at 100%. Run VACUUM (FREEZE) well before."),
    ),
    "sequences": (Check("sequences", "Sequences past 75% of their range"),),
    "replication": (Check("replication", "Replication lag and slots", reads_other_sessions=True),),
}

_CAN_READ_OTHER_SESSIONS = "SELECT pg_has_role('pg_read_all_stats', 'USAGE') AS granted"


def subject_of(check: Check) -> str:
    """Return the key of `CHECKS` that a check belongs to."""
    return next(subject for subject, checks in CHECKS.items() if check in checks)


async def run_check(session: Session, check: Check) -> Finding:
    """Run one check. If an extension or a privilege is missing, the finding says so."""
    finding = Finding(check)
    sql = load_query(f"health/{check.query}")
    if check.extension:
        schema = await session.extension_schema(check.extension)
        if not schema:
            finding.obstacle = (
                f"it needs {check.extension} in shared_preload_libraries,"
                f" and CREATE EXTENSION {check.extension}."
            )
            return finding
        sql = sql.format(schema=schema)
    if check.reads_other_sessions:
        [privilege] = await session.query_catalog(_CAN_READ_OTHER_SESSIONS)
        if not privilege["granted"]:
            finding.obstacle = "this role sees only its own sessions; GRANT pg_monitor shows all."
    finding.rows = check.arrange(await session.query_catalog(sql))
    return finding
