-- The given types in order, each with the name that a cast takes, and whether it is an array.
SELECT format_type(t.oid, -1) AS name, typcategory = 'A' AS is_array
FROM jsonb_array_elements_text($1 -> 'oids') WITH ORDINALITY given (oid, position)
JOIN pg_type t ON t.oid = given.oid::oid
ORDER BY position
