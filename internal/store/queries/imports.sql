-- What each import brought from each source. Unnamed ones are listed batch by batch.
SELECT import_name, collector, toBool(type = 'call') AS calls, count() AS facts,
    min(arrived) AS arrived_from, max(arrived) AS arrived_until, min(time) AS time_from, max(time) AS time_until
FROM evidence_log FINAL
PREWHERE channel = 'file'
GROUP BY import_name, collector, calls, if(import_name = '', toUnixTimestamp64Milli(arrived), 0)
