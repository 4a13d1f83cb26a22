SELECT json_object_agg(name, setting::int)
FROM pg_settings
WHERE name IN ('statement_timeout', 'lock_timeout')
