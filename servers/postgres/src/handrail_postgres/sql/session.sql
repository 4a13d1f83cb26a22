-- Returns the facts that the guard needs about this transaction, and sets its timeouts.
-- It runs on the user's search path, so every name is qualified.
SELECT pg_catalog.json_build_object(
        'search_path', pg_catalog.current_setting('search_path'),
        'schemas', pg_catalog.current_schemas(true),
        'user', current_user,
        'superuser', pg_catalog.current_setting('is_superuser')::pg_catalog.bool,
        'encoding', pg_catalog.current_setting('server_encoding'),
        'server_started', pg_catalog.pg_postmaster_start_time(),
        -- This changes whenever a transaction commits.
        'commits', pg_catalog.pg_current_snapshot(),
        'is_standby', pg_catalog.pg_is_in_recovery()
    ),
    pg_catalog.set_config('statement_timeout', $1, true),
    pg_catalog.set_config('lock_timeout', $2, true),
    -- A scan that is run again must start at the same row, and not where the last one stopped.
    pg_catalog.set_config('synchronize_seqscans', 'off', true),
    -- The server must read strings as the guard does. Notices are off, since no reply shows them.
    pg_catalog.set_config('standard_conforming_strings', 'on', true),
    pg_catalog.set_config('client_encoding', 'UTF8', true),
    pg_catalog.set_config('client_min_messages', 'error', true)
