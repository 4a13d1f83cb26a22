-- How far behind each replica and each replication slot is, and this server if it is a standby.
WITH wal (position) AS (
    SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END
)
SELECT 'replica' AS kind, concat_ws(' ', application_name, client_addr) AS name, state,
    pg_size_pretty(position - replay_lsn) AS behind, replay_lag AS lag
FROM pg_stat_replication, wal
UNION ALL
SELECT 'slot', slot_name, concat_ws(', ', CASE WHEN active THEN 'active' ELSE 'inactive' END, wal_status),
    pg_size_pretty(position - restart_lsn), NULL
FROM pg_replication_slots, wal
UNION ALL
SELECT 'this standby', NULL,
    CASE
        WHEN pg_is_wal_replay_paused() THEN 'replay paused'
        WHEN EXISTS (SELECT FROM pg_stat_wal_receiver) THEN 'receiving'
        ELSE 'not receiving'
    END,
    pg_size_pretty(greatest(pg_last_wal_receive_lsn() - position, 0)),
    CASE WHEN pg_last_wal_receive_lsn() > position THEN now() - pg_last_xact_replay_timestamp() END
FROM wal
WHERE pg_is_in_recovery()
