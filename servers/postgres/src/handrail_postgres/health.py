"""The checks of a database's health. Each is a query in sql/health that returns what is wrong."""

from dataclasses import dataclass, field

from handrail_postgres.connection.session import Record, Session
from handrail_postgres.sqltext import load


@dataclass(frozen=True)
class Check:
    """One query, and what to make of its rows."""

    query: str
    title: str
    advice: str = ""
    sees_others: bool = False
    """It reads other sessions' details, which only some roles may."""
    extension: str = ""


@dataclass
class Finding:
    """What a check found, or why it could not look."""

    check: Check
    rows: list[Record] = field(default_factory=list)
    obstacle: str = ""


CHECKS = {
    "activity": (
        Check("blocking", "Blocked queries", "The blocker must end first.", sees_others=True),
        Check("long", "Queries and transactions open for over a second", sees_others=True),
        Check("connections", "Connections"),
    ),
    "statements": (
        Check(
            "statements",
            "Slowest statements, by total time",
            "explain_query shows why.",
            sees_others=True,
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
    "replication": (Check("replication", "Replication lag and slots", sees_others=True),),
}

_SEES_OTHERS = "SELECT pg_has_role('pg_read_all_stats', 'USAGE') AS granted"


def subject_of(check: Check) -> str:
    return next(subject for subject, checks in CHECKS.items() if check in checks)


async def run_check(session: Session, check: Check) -> Finding:
    finding, sql = Finding(check), load(f"health/{check.query}")
    if check.extension:
        if not (schema := await session.extension_schema(check.extension)):
            finding.obstacle = (
                f"it needs {check.extension} in shared_preload_libraries,"
                f" and CREATE EXTENSION {check.extension}."
            )
            return finding
        sql = sql.format(schema=schema)
    if check.sees_others and not (await session.catalog(_SEES_OTHERS))[0]["granted"]:
        finding.obstacle = "this role sees only its own sessions; GRANT pg_monitor shows all."
    finding.rows = await session.catalog(sql)
    return finding
