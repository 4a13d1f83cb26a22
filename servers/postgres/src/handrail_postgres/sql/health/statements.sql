-- The ten statements of this database that have taken the most time in total.
SELECT calls,
    round(total_exec_time::numeric, 1) AS total_ms,
    round(mean_exec_time::numeric, 2) AS mean_ms,
    rows, query
FROM {schema}.pg_stat_statements
WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND queryid IS NOT NULL
    -- Leave out the statements that this MCP server itself sends.
    AND query !~ 'json_agg\(found\)|pg_catalog\.(set_config|json_build_object)|jsonb_object_agg\(name'
    AND query !~ '^(BEGIN READ ONLY|ROLLBACK|SAVEPOINT|(PREPARE|DEALLOCATE) handrail_|EXPLAIN \(FORMAT JSON)'
ORDER BY total_exec_time DESC
LIMIT 10
