SELECT id, anchor
FROM revision_log FINAL
WHERE resource_id IN (SELECT key FROM resources) AND id IN (SELECT key FROM ids) AND revision = 1
