-- As copies.sql, but a retracted copy is preferred only if no other is left.
SELECT body
FROM evidence_copies
WHERE id IN (SELECT key FROM ids)
ORDER BY id, retracted, authority DESC, seniority DESC, channel DESC, import_name DESC
