-- The number of open connections, and the server's limit.
SELECT sum(numbackends) AS open, current_setting('max_connections') AS most
FROM pg_stat_database
