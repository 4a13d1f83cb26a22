-- Creates each given index with HypoPG, and returns its name, definition and estimated size.
SELECT made.indexname AS name,
    {schema}.hypopg_get_indexdef(made.indexrelid) AS definition,
    pg_size_pretty({schema}.hypopg_relation_size(made.indexrelid)) AS size
FROM jsonb_array_elements_text($1 -> 'indexes') given, {schema}.hypopg_create_index(given) made
