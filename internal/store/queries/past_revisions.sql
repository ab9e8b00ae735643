SELECT id, revision, anchor, end_latest
FROM revision_log
WHERE resource_id IN (SELECT key FROM resources) AND id IN (SELECT key FROM ids)
