-- Indexes that were never scanned and enforce no constraint, the largest first.
-- Sizes come from relpages, since pg_relation_size() would wait behind a lock.
SELECT i.indexrelid::regclass AS index, i.indrelid::regclass AS table,
    pg_size_pretty(c.relpages * current_setting('block_size')::bigint) AS size
FROM pg_stat_user_indexes s
JOIN pg_index i USING (indexrelid)
JOIN pg_class c ON c.oid = i.indexrelid
WHERE s.idx_scan = 0 AND i.indisvalid AND NOT (i.indisunique OR i.indisexclusion)
ORDER BY c.relpages DESC, c.relname
