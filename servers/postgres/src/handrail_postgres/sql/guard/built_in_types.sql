-- OID 0 stands for the built-in types together: the casts that users have added between them...
SELECT 0 AS oid, format_type(casttarget, NULL) AS name,
    '{}'::oid[] AS parts, NULL AS checks, ARRAY[castfunc] AS casts, '{}'::oid[] AS functions
FROM pg_cast
WHERE oid >= 16384 AND castsource < 16384 AND casttarget < 16384 AND 0 = ANY ($1::oid[])
UNION ALL
-- ...and the ways to order them that users have written.
SELECT 0, format_type(amproclefttype, NULL), '{}', NULL, '{}', ARRAY[amproc::oid]
FROM pg_amproc
WHERE oid >= 16384 AND amproclefttype < 16384
    AND (SELECT probin IS NULL AND oid >= 16384 FROM pg_proc WHERE oid = amproc)
