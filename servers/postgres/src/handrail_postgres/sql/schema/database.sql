-- The database's name, version, time zone, extensions and schema comments.
SELECT current_database() AS name,
    split_part(current_setting('server_version'), ' ', 1) AS version,
    current_setting('TimeZone') AS time_zone,
    ARRAY(SELECT extname FROM pg_extension WHERE extname <> 'plpgsql' ORDER BY 1) AS extensions,
    (SELECT json_object_agg(nspname, description ORDER BY nspname)
     FROM pg_namespace n
     JOIN pg_description ON objoid = n.oid AND classoid = 'pg_namespace'::regclass
     WHERE n.oid >= 16384 AND description <> 'standard public schema') AS schema_comments
