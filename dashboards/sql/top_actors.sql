{{template "selected" .}}
SELECT person AS Actor, sum(exposed) / 1000 AS "Time exposed", sum(total) AS Incidents, count() AS Resources,
    severities[max(worst)] AS Severity
FROM (
    SELECT person, intervalLengthSum(since, until) AS exposed, count() AS total, max(level) AS worst
    FROM selected ARRAY JOIN people AS person
    GROUP BY person, resource_id
)
GROUP BY person
ORDER BY "Time exposed" DESC, Actor
LIMIT 25
