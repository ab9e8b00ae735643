SELECT DISTINCT resource_id AS key
FROM resource_states FINAL
ARRAY JOIN lookups AS lookup
WHERE rules = {rules:String} AND lookup IN (SELECT key FROM wanted)
