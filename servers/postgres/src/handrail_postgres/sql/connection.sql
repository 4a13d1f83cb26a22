-- The backend that answers, and the server's own timeouts for this login, in milliseconds.
SELECT jsonb_object_agg(name, setting::int) || jsonb_build_object('pid', pg_backend_pid())
FROM pg_settings
WHERE name IN ('statement_timeout', 'lock_timeout')
