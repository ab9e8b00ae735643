{{template "selected" .}}
SELECT any(resource) AS Resource, intervalLengthSum(since, until) / 1000 AS "Time exposed", count() AS Incidents,
    severities[max(level)] AS Severity, resource_id
FROM selected
GROUP BY resource_id
ORDER BY "Time exposed" DESC, Resource
LIMIT 25
