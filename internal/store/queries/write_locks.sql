-- The asker's own claim is left out, and a row without a holder gives the time.
SELECT holder, sequence, seen, millis FROM write_locks FINAL WHERE holder NOT IN ({asker:String}, '')
UNION ALL
SELECT '', toUInt64(0), now64(3, 'UTC'), toUInt32(0)
