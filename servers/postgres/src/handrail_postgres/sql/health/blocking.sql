-- Each session that waits for a lock, with each session that blocks it.
SELECT waiter.pid,
    date_trunc('second', clock_timestamp() - waiter.query_start) AS waiting,
    waiter.query,
    blocking.pid AS blocked_by,
    blocker.state AS blocker_state,
    blocker.query AS blocker_query
FROM (SELECT DISTINCT pid FROM pg_locks WHERE NOT granted) waiting
JOIN pg_stat_activity waiter USING (pid)
CROSS JOIN unnest(pg_blocking_pids(waiter.pid)) blocking (pid)
LEFT JOIN pg_stat_activity blocker ON blocker.pid = blocking.pid
ORDER BY waiter.query_start
