-- Foreign keys whose columns are not the first columns of any index, the largest table first.
SELECT k.conrelid::regclass AS table,
    (SELECT string_agg(quote_ident(attname), ', ' ORDER BY array_position(k.conkey, attnum))
     FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = ANY (k.conkey)) AS columns,
    k.confrelid::regclass AS target,
    nullif(c.reltuples, -1)::bigint AS rows
FROM pg_constraint k
JOIN pg_class c ON c.oid = k.conrelid
WHERE k.contype = 'f' AND c.relkind = 'r'
    -- Leave out the copies that are made for each partition of the target.
    AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = k.conparentid AND conrelid = k.conrelid)
    AND NOT EXISTS (
        SELECT FROM pg_index i
        WHERE i.indrelid = k.conrelid AND i.indisvalid
            AND (i.indpred IS NULL OR i.indpred::text ~ '^\{NULLTEST .* :nulltesttype 1 ')
            AND (i.indkey::int2[])[0:least(cardinality(k.conkey), i.indnkeyatts) - 1] @> k.conkey
    )
ORDER BY c.reltuples DESC, c.relname, k.conname
