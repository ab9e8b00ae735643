SELECT body
FROM revision_log FINAL
WHERE resource_id IN (SELECT resource_id FROM latest_revisions WHERE id = {id:String}) AND id = {id:String}
ORDER BY revision
