-- Other clients' transactions that have been open for more than a second, the oldest first.
SELECT pid, datname AS database, usename AS user, state,
    date_trunc('second', clock_timestamp() - xact_start) AS open_for,
    wait_event, query
FROM pg_stat_activity
WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
    AND xact_start < clock_timestamp() - interval '1 second'
ORDER BY xact_start
