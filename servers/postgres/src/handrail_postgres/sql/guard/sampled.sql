-- Lists the secret columns of the catalog that have values in pg_stats.
-- ANALYZE copies values of the catalogs' secret columns into the statistics.
SELECT attname
FROM pg_stats
WHERE schemaname = 'pg_catalog' AND attname IN ('rolpassword', 'umoptions', 'subconninfo')
    AND (most_common_vals IS NOT NULL OR histogram_bounds IS NOT NULL OR most_common_elems IS NOT NULL)
