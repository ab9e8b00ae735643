-- Rows go by their digests, so nothing is published but what is in the ledger.
SELECT body
FROM revision_log
PREWHERE resource_id IN (SELECT resource_id FROM latest_revisions WHERE id IN (SELECT key FROM ids)) AND id IN (SELECT key FROM ids)
WHERE lower(hex(SHA256(body))) IN (SELECT key FROM digests)
