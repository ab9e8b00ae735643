SELECT resource_id, body, snapshot
FROM resource_states FINAL
WHERE resource_id IN (SELECT key FROM resources)
