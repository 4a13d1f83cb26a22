-- The user code that built-in types can run, in the columns of types.sql. OID 0 stands for all
-- these types. First come the casts that users have added between them.
SELECT 0 AS oid, format_type(casttarget, NULL) AS name,
    '{}'::oid[] AS parts, NULL AS checks, ARRAY[castfunc] AS casts, '{}'::oid[] AS functions
FROM pg_cast
WHERE oid >= 16384 AND castsource < 16384 AND casttarget < 16384 AND 0 = ANY ($1::oid[])
UNION ALL
-- Then come the operator class functions that users have written to compare them.
SELECT 0, format_type(amproclefttype, NULL), '{}', NULL, '{}', ARRAY[amproc::oid]
FROM pg_amproc
WHERE oid >= 16384 AND amproclefttype < 16384
    AND (SELECT probin IS NULL AND oid >= 16384 FROM pg_proc WHERE oid = amproc)
