{{template "selected" .}}
SELECT sum(exposed) / 1000 AS "Time exposed", sum(total) AS Incidents, count() AS Resources, sum(still_open) AS "Still open"
FROM (
    SELECT intervalLengthSum(since, until) AS exposed, count() AS total, countIf(open) AS still_open
    FROM selected
    GROUP BY resource_id
)
