"""Lists which built-in and C functions are safe, and which system columns hold secrets.

The guard cannot read the code of these functions, and volatility alone does not decide: `random()`
is volatile but harmless, and `crosstab()` is stable but runs any SQL. So a volatile function is
refused unless it is listed as harmless, and any other is refused if it is listed as harmful.
"""

import re
from pathlib import PurePath


def _one_of(patterns: str) -> re.Pattern[str]:
    """Compile patterns, separated by whitespace, into one that matches any of them."""
    return re.compile("|".join(patterns.split()))


_HARMLESS_BUILT_INS = _one_of(r"""
    random random_normal array_sample array_shuffle gen_random_uuid uuidv[47] bernoulli system
    clock_timestamp timeofday pg_sleep(_for|_until)? current_query currval lastval lo_get
    pg_(database|indexes|relation|table|tablespace|total_relation)_size
    pg_partition_(ancestors|tree) pg_sequence_last_value pg_get_sequence_data
    pg_(safe_snapshot_)?blocking_pids pg_lock_status pg_prepared_xact pg_get_multixact_members
    pg_(xact|last_committed_xact)(_status|_commit_timestamp(_origin)?)? txid_status
    pg_current_wal_\w*lsn pg_last_wal_\w+_lsn pg_last_xact_replay_timestamp pg_is_in_recovery
    pg_is_wal_replay_paused pg_get_wal_(replay_pause_state|resource_managers|summarizer_state)
    pg_show_replication_origin_status pg_replication_origin_progress pg_control_\w+
    pg_stat_get_\w+ pg_stat_have_stats pg_stat_clear_snapshot pg_notification_queue_usage
    pg_get_(aios|backend_memory_contexts|loaded_modules|shmem_allocations|wait_events)
    pg_(database_)?collation_actual_version pg_jit_available pg_current_logfile amvalidate
""")

# By library, the volatile functions of well-known extensions that only read or compute.
_HARMLESS_IN_LIBRARY = {
    "amcheck": _one_of("bt_index_check"),
    "hypopg": _one_of("hypopg hypopg_get_indexdef hypopg_relation_size"),
    "icu_ext": _one_of(r"icu_(?!set_)\w+"),
    "orafce": _one_of(r"""
        dbms_random_(normal|random|value(_range)?) orafce_(dump|unistr) dbms_utility_get_time
        plvdate_(days_inmonth|isleapyear|version|including_start|using_\w+) plvsubst_subst
    """),
    "pageinspect": _one_of(r"bt_metap bt_(multi_)?page_stats\w*"),
    "pg_buffercache": _one_of(r"pg_buffercache_(pages|summary|usage_counts)"),
    "pg_freespacemap": _one_of("pg_freespace"),
    "pg_stat_statements": _one_of(r"pg_stat_statements(_info|[\d_]*)"),
    "pg_visibility": _one_of(r"pg_visibility\w* pg_check_(frozen|visible)"),
    "pgcrypto": _one_of(r"\w+"),
    "pgmp": _one_of(r"pmpz_[ur]random[bm]"),
    "pgrowlocks": _one_of(r"\w+"),
    "pgstattuple": _one_of(r"\w+"),
    "pointcloud": _one_of(r"\w+_agg_\w+"),
    "postgis": _one_of("ST_ClusterKMeans ST_GeneratePoints"),
    "postgres_fdw": _one_of("postgres_fdw_handler"),  # it sends a SELECT, and rolls back with us
    "prefix": _one_of("pr_penalty"),
    "sslinfo": _one_of(r"\w+"),
    "tablefunc": _one_of("normal_rand"),
    "tsm_system_rows": _one_of(r"\w+"),
    "tsm_system_time": _one_of(r"\w+"),
    "unit": _one_of("unit_is_hashed"),
    "uuid-ossp": _one_of(r"\w+"),
}

# By extension, the functions whose bodies build SQL at run time, but never from a caller's text.
_TRUSTED_IN_EXTENSION = {
    "postgis_raster": _one_of(
        "st_(aspect|grayscale|hillshade|intersection|roughness|slope|tpi|tri)"
    ),
    "postgis_topology": _one_of("geometry equals intersects st_simplify"),
}

SHOWS_STATISTICS = _one_of("gserialized_estimated_extent")
"""C functions that return what the statistics hold about any column."""

RUNS_SQL = _one_of(r"""
    (query|cursor|table|schema|database)_to_xml\w* ts_stat crosstab\w* connectby\w* xpath_table
    RASTER_n?[mM]apAlgebra\w* pgis_tablefromflatgeobuf
    _pgr_(?!\w*version|build_type|compilation_date|git_hash|operating_system)\w+
""")

RUNS_GIVEN_SQL = "runs SQL that is given as text"

SQL_ARGUMENTS = {
    **dict.fromkeys(("query_to_xml", "query_to_xmlschema", "query_to_xml_and_xmlschema"), (0,)),
    **dict.fromkeys(("crosstab2", "crosstab3", "crosstab4", "ts_stat"), (0,)),
    "crosstab": (0, 1),
}
"""For the functions whose SQL can be judged if it is a constant, the arguments that hold it."""

# Refused even where they are declared STABLE or IMMUTABLE.
_HARMFUL = {
    RUNS_GIVEN_SQL: RUNS_SQL,
    "reaches the server's files": _one_of(r"""
        pg_read_(binary_)?file\w* pg_ls_\w+ pg_stat_file lo_(im|ex)port pg_file_\w+ xslt_process
        file_fdw_handler
    """),
    "opens a connection that is not read-only": _one_of(r"dblink\w*"),
    "takes or frees a lock": _one_of(r"pg_(try_)?advisory_\w+"),
    "signals another session": _one_of(r"pg_(cancel|terminate)_backend pg_notify"),
    "loads the code of another function": _one_of(r"fmgr_\w+_validator"),
    "changes a setting": _one_of(r"set_config setseed set_limit dbms_random_(seed|init)\w*"),
    "changes a sequence": _one_of("nextval setval"),
    "uses up a transaction ID": _one_of("txid_current pg_current_xact_id"),
}

CHECKS_ANY_TYPE = _one_of(
    r"(domain|array|record|range|multirange)_in pg_input_(is_valid|error_info)"
)
"""Built-ins that run the checks of whichever type an argument names."""

EVALUATES_ANY_TABLE = _one_of(
    "pg_get_partition_constraintdef satisfies_hash_partition bt_index_check"
)
"""Functions that evaluate the partition key or index expressions of the table that they get."""

DEPENDS_ON_ROLE = _one_of(r"""
    _?pg_\w+ has_\w+ current_\w+ getpgusername row_security_active lo_get currval
""")
"""Built-ins that may give `pg_read_all_data` another answer than they give a superuser."""

QUOTES_PASSWORDS = _one_of(r"""
    pg_stat_(activity|statements|get_(backend_)?activity) pg_(show_all_)?(file_)?settings
""")
"""Views and functions that show other sessions' SQL, or settings such as `primary_conninfo`."""

SECRET_TABLES = ("pg_authid", "pg_user_mapping", "pg_subscription")
_SECRET_COLUMNS = {
    "pg_authid": _one_of("rolpassword"),
    "pg_shadow": _one_of("passwd"),
    "pg_subscription": _one_of("subconninfo"),
    "pg_hba_file_rules": _one_of("options error"),
    "user_mapping_options": _one_of("option_value"),
    **dict.fromkeys(
        ("pg_user_mapping", "pg_user_mappings", "_pg_user_mappings"), _one_of("umoptions")
    ),
    "pg_statistic": _one_of(r"stavalues\d"),
    "pg_stats": _one_of("most_common_(vals|elems) histogram_bounds"),
}
STATISTICS = ("pg_stats", "pg_statistic")
_SAMPLED_COLUMNS = _one_of(r"""
    stavalues\d most_common_(vals|elems) histogram_bounds range_bounds_histogram stxdmcv stxdexpr
""")

_MAY_HAVE_EFFECTS = "is volatile, and not known to be free of side effects"


def judge_built_in(name: str, *, volatile: bool) -> str:
    """Return why a built-in function is refused, or an empty string if it is safe."""
    if harm := _known_harm(name):
        return harm
    if volatile and not _HARMLESS_BUILT_INS.fullmatch(name):
        return _MAY_HAVE_EFFECTS
    return ""


def judge_c_function(library: str, symbol: str, *, volatile: bool, in_extension: bool) -> str:
    """Return why a C function is refused, or an empty string if it is safe.

    It is judged by its symbol in the library, so giving it another SQL name changes nothing.
    """
    # Some libraries have a version in their name, as in `postgis-3`.
    harmless = _HARMLESS_IN_LIBRARY.get(re.sub(r"-\d.*", "", PurePath(library).stem))
    if harm := _known_harm(symbol):
        return harm
    if harmless and harmless.fullmatch(symbol):
        return ""
    if volatile:
        return _MAY_HAVE_EFFECTS
    return "" if in_extension else "is written in C, and is not part of an extension"


def is_trusted_body(extension: str | None, name: str) -> bool:
    """Return whether a SQL or PL/pgSQL function of an extension is known to only read."""
    trusted = _TRUSTED_IN_EXTENSION.get(extension or "")
    return bool(trusted and trusted.fullmatch(name))


def judge_system_relation(name: str, columns_read: list[str]) -> str:
    """Return why these columns of a system relation are refused, or an empty string."""
    if name.startswith("pg_toast_"):
        return "can hold passwords or their hashes"
    if name not in _SECRET_COLUMNS:
        return ""
    secret = [column for column in columns_read if _SECRET_COLUMNS[name].fullmatch(column)]
    return f"can hold passwords or their hashes, in {', '.join(secret)}" if secret else ""


def holds_samples(name: str, columns_read: list[str]) -> bool:
    """Return whether these columns of a system relation hold values from users' tables."""
    return name.startswith("pg_stat") and any(map(_SAMPLED_COLUMNS.fullmatch, columns_read))


def _known_harm(name: str) -> str:
    """Return what a function does if it is listed as harmful, or an empty string."""
    return next((harm for harm, names in _HARMFUL.items() if names.fullmatch(name)), "")
