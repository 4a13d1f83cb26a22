-- The backend's process ID, and the timeouts that are configured for this login, in milliseconds.
SELECT jsonb_object_agg(name, setting::int) || jsonb_build_object('pid', pg_backend_pid())
FROM pg_settings
WHERE name IN ('statement_timeout', 'lock_timeout')
