-- Each inference, with the resource that showed it last or else is still managed.
SELECT inference, argMax(resource_id, (ifNull(learned, toDateTime64(0, 3, 'UTC')), managed_until IS NULL, resource_id)) AS resource
FROM resource_states FINAL
ARRAY JOIN inferences AS inference
GROUP BY inference
