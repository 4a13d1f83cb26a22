-- Each session that waits for a lock or blocks another, with the lock and the IDs of its blockers.
-- A prepared transaction has no process: pg_blocking_pids() gives 0 for it, so we name it by gid.
WITH locks AS MATERIALIZED (
    SELECT l.*, CASE
        WHEN l.database IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
            THEN l.relation::regclass::text
        ELSE 'relation ' || l.relation || ' of ' || (SELECT datname FROM pg_database WHERE oid = l.database)
    END AS table_name,
    concat_ws('/', locktype, l.database, relation, page, tuple, virtualxid, transactionid, classid, objid)
        AS target
    FROM pg_locks l
), prepared AS (
    SELECT 'prepared ' || quote_literal(gid) AS id, p.*, l.virtualtransaction
    FROM pg_prepared_xacts p JOIN locks l ON l.transactionid = p.transaction AND l.pid IS NULL
), held AS (
    SELECT coalesce(l.pid::text, p.id) AS id, l.*
    FROM locks l LEFT JOIN prepared p ON l.pid IS NULL AND p.virtualtransaction = l.virtualtransaction
    WHERE granted
), waits AS MATERIALIZED (
    SELECT w.pid::text AS id, w.mode, w.locktype, w.target, w.waitstart,
        -- A wait for a row is a wait for a transaction, by a session that holds the row's lock.
        coalesce(w.table_name, (
            SELECT min(table_name) FROM held WHERE pid = w.pid AND locktype = 'tuple'
        )) AS table_name,
        ARRAY(
            SELECT blocker::text FROM unnest(pg_blocking_pids(w.pid)) blocker WHERE blocker <> 0
            UNION SELECT id FROM held
                WHERE pid IS NULL AND target = w.target AND 0 = ANY (pg_blocking_pids(w.pid))
        ) AS blockers
    FROM locks w
    WHERE NOT granted
)
SELECT involved.id, coalesce(w.blockers, '{}') AS blockers,
    a.application_name AS application, coalesce(a.usename, p.owner) AS user,
    CASE WHEN p.id IS NULL THEN a.state ELSE 'prepared transaction' END AS state,
    date_trunc('second', clock_timestamp() - coalesce(w.waitstart, a.xact_start, p.prepared)) AS for,
    CASE
        WHEN w.locktype IN ('tuple', 'transactionid') THEN concat('wants a row', ' of ' || w.table_name)
        WHEN w.id IS NOT NULL THEN concat('wants ', w.mode, ' on ', coalesce(w.table_name, w.locktype))
        ELSE (
            SELECT 'holds ' || string_agg(DISTINCT h.mode || ' on ' || coalesce(h.table_name, h.locktype), ', ')
            FROM waits blocked
            JOIN held h ON h.id = involved.id AND CASE
                WHEN blocked.table_name IS NULL THEN h.target = blocked.target
                ELSE h.table_name = blocked.table_name
            END
            WHERE involved.id = ANY (blocked.blockers)
        )
    END AS lock,
    a.query
FROM (SELECT id FROM waits UNION SELECT unnest(blockers) FROM waits) involved
LEFT JOIN waits w USING (id)
LEFT JOIN prepared p USING (id)
LEFT JOIN pg_stat_activity a ON a.pid::text = involved.id
ORDER BY coalesce(w.waitstart, a.xact_start, p.prepared)
