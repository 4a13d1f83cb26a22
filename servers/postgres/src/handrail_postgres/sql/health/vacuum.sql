-- Tables that are past autovacuum's default thresholds, by enough rows to matter.
SELECT relid::regclass AS table, n_live_tup AS live_rows, n_dead_tup AS dead_rows,
    n_mod_since_analyze AS changed_since_analyze,
    date_trunc('second', greatest(last_vacuum, last_autovacuum)) AS last_vacuum,
    current_setting('autovacuum')::bool AND NOT EXISTS (
        SELECT FROM pg_options_to_table(reloptions)
        WHERE CASE WHEN option_name = 'autovacuum_enabled' THEN NOT option_value::bool END
    ) AS autovacuum
FROM pg_stat_user_tables
JOIN pg_class c ON c.oid = relid
WHERE n_dead_tup > 500 + 0.2 * n_live_tup OR n_mod_since_analyze > 500 + 0.1 * n_live_tup
ORDER BY n_dead_tup DESC, n_mod_since_analyze DESC
