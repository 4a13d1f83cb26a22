-- The backend's process ID, whether it is a standby's, and this login's timeouts in milliseconds.
SELECT jsonb_object_agg(name, setting::int)
    || jsonb_build_object('pid', pg_backend_pid(), 'is_standby', pg_is_in_recovery())
FROM pg_settings
WHERE name IN ('statement_timeout', 'lock_timeout')
