-- For the types with the OIDs $1: the types that they are made of, their domain checks, their
-- casts, and the functions that handle their values.
SELECT t.oid,
    ARRAY[t.typbasetype, t.typelem]
        || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0)
        || ARRAY(
            SELECT unnest(ARRAY[rngsubtype, rngtypid, rngmultitypid]) FROM pg_range
            WHERE t.oid IN (rngtypid, rngmultitypid)
        ) AS parts,
    (SELECT string_agg(conbin::text, ' ') FROM pg_constraint WHERE contypid = t.oid) AS checks,
    -- A cast from another of the users' types needs a value of that type, and is found from there.
    ARRAY(
        SELECT castfunc FROM pg_cast
        WHERE oid >= 16384 AND (
            castsource IN (t.oid, t.typarray)
            OR castsource < 16384 AND casttarget IN (t.oid, t.typarray)
        )
    ) AS casts,
    -- The functions that print, compare and hash a value, and the cast that to_json() would call.
    ARRAY(
        SELECT function FROM (
            SELECT unnest(ARRAY[t.typinput, t.typoutput, t.typmodin, t.typmodout]::oid[])
            UNION SELECT amproc FROM pg_amproc WHERE oid >= 16384 AND amproclefttype = t.oid
            UNION SELECT unnest(ARRAY[rngcanonical, rngsubdiff]::oid[]) FROM pg_range
                WHERE t.oid IN (rngtypid, rngmultitypid)
            UNION SELECT castfunc FROM pg_cast
                WHERE castsource = t.oid AND casttarget = 'json'::regtype
        ) hooks (function)
        WHERE function >= 16384
    ) AS functions
FROM pg_type t
WHERE t.oid = ANY ($1::oid[])
