-- The prepared transactions that nobody has finished yet, the oldest first.
SELECT gid, database, owner, date_trunc('second', clock_timestamp() - prepared) AS open_for
FROM pg_prepared_xacts
ORDER BY prepared
