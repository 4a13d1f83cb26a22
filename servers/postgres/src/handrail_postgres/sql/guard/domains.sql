-- The checks of every domain that users have defined. OID 0 stands for "any type".
SELECT 0 AS oid, n.nspname AS schema, t.typname AS name, c.conbin::text AS tree
FROM pg_constraint c
JOIN pg_type t ON t.oid = c.contypid
JOIN pg_namespace n ON n.oid = t.typnamespace
WHERE t.oid >= 16384 AND 0 = ANY ($1::oid[])
