-- Every copy of the given facts, the preferred one of each first.
SELECT body
FROM evidence_log FINAL
PREWHERE id IN (SELECT key FROM ids)
ORDER BY id, authority DESC, seniority DESC, channel DESC, import_name DESC
