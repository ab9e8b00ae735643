-- Each lookup, with the first and the last resource that rests on it.
SELECT lookup, min(resource_id) AS first, max(resource_id) AS last
FROM resource_states FINAL
ARRAY JOIN lookups AS lookup
WHERE rules = {rules:String}
GROUP BY lookup
