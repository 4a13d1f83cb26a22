-- What a transaction starts from. This runs on the user's search path, so every name is qualified.
SELECT pg_catalog.json_build_object(
    'search_path', pg_catalog.current_setting('search_path'),
    'schemas', pg_catalog.current_schemas(true),
    'jit', pg_catalog.current_setting('jit'),
    'superuser', pg_catalog.current_setting('is_superuser')::pg_catalog.bool,
    'encoding', pg_catalog.current_setting('server_encoding'),
    'server_started', pg_catalog.pg_postmaster_start_time(),
    -- The same for as long as no transaction commits. A standby's snapshot omits running ones.
    'commits', pg_catalog.concat(pg_catalog.pg_current_snapshot(), pg_catalog.pg_last_wal_replay_lsn())
)
