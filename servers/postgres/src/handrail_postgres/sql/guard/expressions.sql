-- The expressions of every partition key and index. OID 0 stands for "any table".
SELECT 0 AS oid, n.nspname AS schema, c.relname AS name, tree
FROM (
    SELECT partrelid, partexprs::text FROM pg_partitioned_table
    UNION ALL SELECT indrelid, concat(indexprs, indpred) FROM pg_index
) own (relation, tree)
JOIN pg_class c ON c.oid = relation
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE tree <> '' AND 0 = ANY ($1::oid[])
