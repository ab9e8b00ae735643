SELECT resource_id, body, '' AS snapshot
FROM resource_states FINAL
WHERE waiting
