SELECT body FROM revision_log FINAL
WHERE resource_id IN (SELECT key FROM resources) AND id IN (SELECT key FROM ids)
-- Of each incident the last revision before the sign-off, and the last after it.
ORDER BY id, revision DESC
LIMIT 1 BY id, revised > {signed:DateTime64(3, 'UTC')}
