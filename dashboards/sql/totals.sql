{{/* 128 bits of hash tell resources apart, and are quicker to group by than a long ID. */}}
{{template "selected" .}}
SELECT sum(exposed) / 1000 AS "Time exposed", sum(total) AS Incidents, count() AS Resources, sum(still_open) AS "Still open"
FROM (
    SELECT intervalLengthSum(since, until) AS exposed, count() AS total, countIf(open) AS still_open
    FROM selected
    GROUP BY cityHash64(resource_id), xxh3(resource_id)
)
