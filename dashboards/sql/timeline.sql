{{/* A lane has one state at a time, so each edge counts the windows then open at each severity.
     The lanes are chosen first: to gather every resource's windows takes twice as long as to read the range twice. */}}
{{template "selected" .}},
lanes AS (
    SELECT resource, groupArray(since) AS starts, groupArray(until) AS ends, groupArray(toUInt8(level)) AS levels
    FROM selected
    WHERE lane IN (SELECT lane FROM selected GROUP BY lane ORDER BY max(level) DESC, sum(until - since) DESC, lane LIMIT 25)
    GROUP BY resource
),
edges AS (
    SELECT resource, edge.1 AS moment, sumForEach(arrayMap(i -> if(i = edge.2, edge.3, 0), arrayEnumerate(severities))) AS steps
    FROM lanes ARRAY JOIN arrayConcat(
        arrayMap((at, level) -> (at, level, 1), starts, levels), arrayMap((at, level) -> (at, level, -1), ends, levels)
    ) AS edge
    GROUP BY resource, moment
)
SELECT fromUnixTimestamp64Milli(moment, 'UTC') AS time, resource,
    if(arraySum(counts) = 0, 'none', severities[arrayLastIndex(n -> n > 0, counts)]) AS state
FROM (SELECT resource, moment, sumForEach(steps) OVER (PARTITION BY resource ORDER BY moment) AS counts FROM edges)
ORDER BY time, resource
