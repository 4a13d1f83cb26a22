-- The schema in which the named extension is installed, quoted for SQL.
SELECT quote_ident(nspname) AS schema
FROM pg_extension e
JOIN pg_namespace n ON n.oid = e.extnamespace
WHERE extname = $1 ->> 'name'
