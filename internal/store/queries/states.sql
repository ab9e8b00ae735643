SELECT resource_id, body, snapshot
FROM resource_states FINAL
PREWHERE resource_id IN (SELECT key FROM resources)
