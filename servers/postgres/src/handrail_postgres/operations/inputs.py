"""Gives a call's `params` and `settings` to PostgreSQL, as the text that it reads."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from handrail_core import DeniedError, InvalidInputError
from handrail_core.output import count
from handrail_postgres import type_oids
from handrail_postgres.connection.meter import Budget
from handrail_postgres.connection.session import Session
from handrail_postgres.guard.references import FIRST_USER_OID
from handrail_postgres.sqltext import array_literal, load_query

if TYPE_CHECKING:
    from handrail_postgres.connection.driver import Fetched

_SCALAR_TYPES = {*type_oids.INTEGERS, *type_oids.TEXTS, type_oids.NUMERIC, type_oids.UUID}

# None of these changes what a name means, what may be read, or how long a statement may run.
_SAFE_SETTINGS = re.compile(
    r"""enable_\w+ | \w+_cost | geqo\w* | jit | (from|join)_collapse_limit | effective_cache_size
    | plan_cache_mode | work_mem | max_parallel_workers_per_gather | parallel_leader_participation
    | min_parallel_(table|index)_scan_size | recursive_worktable_factor
    | hnsw\.(ef_search|iterative_scan|max_scan_tuples|scan_mem_multiplier)
    | ivfflat\.(probes|max_probes|iterative_scan)
    | pg_trgm\.((strict_)?word_)?similarity_threshold
    | timezone | datestyle | intervalstyle""",
    re.VERBOSE | re.ASCII,
)
_KILOBYTES = {"": 1, "kB": 1, "MB": 2**10, "GB": 2**20}
_MAX_WORK_MEM_KILOBYTES = 2**20


def checked_settings(given: Mapping[str, Any]) -> dict[str, str]:
    """Return the settings as text, or refuse one that is not on the safe list."""
    settings = {}
    for typed_name, value in given.items():
        name = typed_name.lower().replace(" ", "").replace("time_zone", "timezone")
        if not _SAFE_SETTINGS.fullmatch(name):
            raise DeniedError(
                f"the setting {typed_name[:80]!r} cannot be changed.",
                "These can: the planner's (enable_*, *_cost, work_mem, jit), hnsw.*, ivfflat.*,"
                " pg_trgm's thresholds, timezone, datestyle and intervalstyle.",
            )
        settings[name] = value if isinstance(value, str) else json.dumps(value)
    if "work_mem" in settings:
        size = re.fullmatch(r"\s*(\d{1,9})\s*(kB|MB|GB|)\s*", settings["work_mem"], re.ASCII)
        if not size or int(size[1]) * _KILOBYTES[size[2]] > _MAX_WORK_MEM_KILOBYTES:
            raise InvalidInputError("work_mem must be a size of at most 1GB, such as 64MB.")
    return settings


async def fetch(
    session: Session, sql: str, params: Sequence[Any], budget: Budget
) -> tuple[list[tuple[str, int]], "Fetched"]:
    """Run SQL with the caller's parameters, and return its columns and what was read."""
    portal = await session.parse(sql)
    values = await parameters_as_text(session, params, portal.parameter_types)
    if _has_list_of_user_type(params, portal.parameter_types):
        portal = await session.parse(sql)  # looking the type up replaced the unnamed statement
    return portal.columns, await portal.fetch(values, budget)


def _has_list_of_user_type(params: Sequence[Any], types: Sequence[int]) -> bool:
    """Return whether any parameter needs its type looked up in the catalog."""
    pairs = zip(params, types, strict=True)
    return any(isinstance(value, list) and oid >= FIRST_USER_OID for value, oid in pairs)


async def type_names(session: Session, oids: Sequence[int]) -> list[str]:
    """Return the name of each type, as a cast would spell it."""
    return [row["name"] for row in await session.query_catalog(load_query("type_names"), oids=oids)]


async def parameters_as_text(
    session: Session, params: Sequence[Any], types: Sequence[int]
) -> list[str | None]:
    """Write each JSON value as text, which PostgreSQL then reads as its parameter's type."""
    if len(params) != len(types):
        raise InvalidInputError(
            f"the statement takes {count(len(types), 'parameter')}, and params has {len(params)}.",
            "Write $1, $2... in the SQL, and give their values in order.",
        )
    texts = []
    for number, (value, type_oid) in enumerate(zip(params, types, strict=True), 1):
        if value is None or isinstance(value, str):
            texts.append(value)
        elif isinstance(value, list) and type_oid in _SCALAR_TYPES:
            # Sent as text, the list would silently match nothing.
            raise InvalidInputError(
                f"${number} takes one value, and params gives it a list.",
                "For IN, write = ANY($n).",
            )
        elif isinstance(value, float) and value.is_integer() and type_oid in type_oids.INTEGERS:
            texts.append(str(int(value)))
        elif isinstance(value, list) and await _is_array(session, type_oid):
            texts.append(array_literal(value))
        else:  # this includes pgvector's types, which are written like JSON's lists
            texts.append(json.dumps(value, ensure_ascii=False))
    return texts


async def _is_array(session: Session, type_oid: int) -> bool:
    """Return whether a list for this type is written in braces."""
    if type_oid < FIRST_USER_OID:
        return type_oid not in type_oids.JSONS
    [row] = await session.query_catalog(load_query("type_names"), oids=[type_oid])
    return bool(row["is_array"])
