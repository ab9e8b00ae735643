-- When each of some incidents first had a revision that was not historical.
SELECT id AS key, min(revised) AS time
FROM revision_log
WHERE resource_id IN (SELECT key FROM resources) AND id IN (SELECT key FROM ids) AND NOT historical
GROUP BY id
