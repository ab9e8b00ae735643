SELECT DISTINCT resource_id AS id
FROM resource_states
WHERE resource_id > {after:String}
ORDER BY resource_id
LIMIT {limit:UInt32}
