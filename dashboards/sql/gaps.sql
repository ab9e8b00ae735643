{{template "gaps" .}}
SELECT name AS Source, fromUnixTimestamp64Milli(gap_from, 'UTC') AS Start, fromUnixTimestamp64Milli(gap_until, 'UTC') AS End,
    (gap_until - gap_from) / 1000 AS Length
FROM gaps
ORDER BY Start DESC, Source
LIMIT 500
