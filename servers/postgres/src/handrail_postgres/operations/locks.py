"""Arranges the sessions that wait for locks into trees, each under the session that blocks it."""

from collections import defaultdict
from collections.abc import Iterator

from handrail_postgres.connection.session import Record

_MAX_PIDS_IN_ROW = 30


def as_tree(sessions: list[Record]) -> list[Record]:
    """Return the rows of health/blocking.sql with each session once, below its blocker.

    A session that waits in a queue is blocked by all that are ahead of it. It is put under the
    one that is nearest to a root. Sessions that wait alike and block nobody share a row.
    """
    children: dict[str, list[Record]] = defaultdict(list)
    known = {session["id"] for session in sessions}
    roots = [session for session in sessions if known.isdisjoint(session["blockers"])]
    unplaced = [session for session in sessions if not known.isdisjoint(session["blockers"])]
    level = list(roots)
    while unplaced:
        if not level:  # the rest wait for each other, in a deadlock that is not yet detected
            level = [unplaced.pop(0)]
            roots += level
        parents = {session["id"] for session in level}
        level = [session for session in unplaced if not parents.isdisjoint(session["blockers"])]
        unplaced = [session for session in unplaced if parents.isdisjoint(session["blockers"])]
        for session in level:
            children[min(parents.intersection(session["blockers"]))].append(session)

    def count_below(session: Record) -> int:
        return sum(1 + count_below(child) for child in children[session["id"]])

    def rows_from(alike: list[Record], depth: int) -> Iterator[Record]:
        first = alike[0]
        yield {
            "session": "> " * depth + _label(alike),
            "blocks": count_below(first) or None,
            **{key: value for key, value in first.items() if key not in ("id", "blockers")},
        }
        groups = defaultdict(list)
        for child in children[first["id"]]:
            own_row = child["id"] if children[child["id"]] else None
            groups[own_row, child["application"], child["lock"], child["query"]].append(child)
        for group in groups.values():
            yield from rows_from(group, depth + 1)

    return [row for root in roots for row in rows_from([root], 0)]


def _label(alike: list[Record]) -> str:
    """Return a session's process ID, or the number of sessions and their IDs."""
    ids = " ".join(session["id"] for session in alike[:_MAX_PIDS_IN_ROW])
    if len(alike) > _MAX_PIDS_IN_ROW:
        ids += " …"
    return ids if len(alike) == 1 else f"{len(alike)} sessions: {ids}"
