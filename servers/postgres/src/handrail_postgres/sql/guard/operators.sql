-- The planner may put an operator's commutator or negator in its place.
SELECT o.oid, n.nspname AS schema, o.oprname AS name,
    ARRAY[o.oprleft, o.oprright, o.oprresult] AS types,
    ARRAY[o.oprrest, o.oprjoin]::oid[] || ARRAY(
        SELECT oprcode::oid FROM pg_operator WHERE oid IN (o.oid, o.oprcom, o.oprnegate)
    ) AS functions
FROM pg_operator o
JOIN pg_namespace n ON n.oid = o.oprnamespace
WHERE o.oid >= 16384
    AND (o.oid = ANY (($1 ->> 'oids')::oid[]) OR o.oprname = ANY (($1 ->> 'names')::name[]))
