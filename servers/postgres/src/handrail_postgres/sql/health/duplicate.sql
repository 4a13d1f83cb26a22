-- Redundant indexes: those equal to another, or whose columns are the first of another B-tree.
-- Of two equal indexes, the one to keep is the unique, primary, wider or older one.
WITH indexes AS (
    SELECT indexrelid, indrelid, relam, relpages, relispartition, indisunique, indisprimary,
        indisexclusion, indkey::int2[] AS stored,
        regexp_replace(concat(indexprs, '|', indpred), ':location -?\d+', '', 'g') AS expressions,
        ARRAY(
            SELECT concat_ws(' ', indkey[k], indclass[k], indcollation[k], indoption[k])
            FROM generate_series(0, indnkeyatts - 1) k
        ) AS keys
    FROM pg_index
    JOIN pg_class c ON c.oid = indexrelid
    WHERE indisvalid AND indexrelid >= 16384 AND relnamespace <> 'pg_toast'::regnamespace
)
SELECT DISTINCT ON (spare.relpages, spare.indexrelid)
    spare.indexrelid::regclass AS index, spare.indrelid::regclass AS table,
    kept.indexrelid::regclass AS covered_by
FROM indexes spare
JOIN indexes kept USING (indrelid, relam, expressions)
WHERE NOT (spare.indisprimary OR spare.indisexclusion OR spare.relispartition)
    AND spare.stored <@ kept.stored
    AND CASE WHEN spare.keys = kept.keys
        THEN (kept.indisunique, kept.indisprimary, kept.relispartition, cardinality(kept.stored),
              spare.indexrelid)
            > (spare.indisunique, false, false, cardinality(spare.stored), kept.indexrelid)
        ELSE relam = (SELECT oid FROM pg_am WHERE amname = 'btree') AND NOT spare.indisunique
            AND spare.keys = kept.keys[:cardinality(spare.keys)]
    END
ORDER BY spare.relpages DESC, spare.indexrelid, kept.indexrelid
