-- The users' types whose values cannot come from another type without a cast that names them.
-- That leaves out domains, the targets of implicit casts, and row types that a table's row can be.
SELECT oid::bigint, typarray::bigint AS array_oid
FROM pg_type t
WHERE oid = ANY (ARRAY(
        SELECT coalesce(nullif(typelem, 0), oid) FROM pg_type WHERE oid = ANY ($1::oid[])
    ))
    AND oid >= 16384 AND typtype <> 'd'
    AND NOT EXISTS (
        SELECT FROM pg_cast
        WHERE castcontext = 'i' AND castsource <> casttarget AND casttarget IN (t.oid, t.typarray)
    )
    AND NOT EXISTS (SELECT FROM pg_class WHERE oid = t.typrelid AND relkind <> 'c')
    AND NOT EXISTS (
        SELECT FROM pg_depend
        WHERE refclassid = 'pg_type'::regclass AND refobjid = t.oid
            AND classid = 'pg_class'::regclass AND objsubid = 0 AND deptype = 'n'
    )
