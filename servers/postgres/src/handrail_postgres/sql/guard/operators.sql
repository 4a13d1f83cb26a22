-- The types, functions and other operators behind the operators with the OIDs $1.
SELECT oid, ARRAY[oprleft, oprright, oprresult] AS types, ARRAY[oprleft, oprright] AS arguments,
    ARRAY[oprcode, oprrest, oprjoin]::oid[] AS functions,
    -- The planner may put an operator's commutator or negator in its place.
    ARRAY[oprcom, oprnegate] AS operators
FROM pg_operator
WHERE oid = ANY ($1::oid[])
