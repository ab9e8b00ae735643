-- When each of some facts was first stored, as it happened and after the fact.
SELECT id, toBool(backfill OR channel = {file:String}) AS historical, min(stored) AS first_stored
FROM evidence_log
WHERE id IN (SELECT key FROM ids)
GROUP BY id, historical
