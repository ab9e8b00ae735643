SELECT id, body FROM evidence_log WHERE id IN (SELECT key FROM ids)
