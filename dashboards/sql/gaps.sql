{{/*
A gap runs from as far as a scope had been read until its next span. A last span that
never comes gives the gap that has not ended. The two exceptions are internal/coverage's:
ordinary lag, and a creation time that was cut to the second.
*/}}
{{template "scopes" .}},
toInt64(9000000000000) AS never,
spans AS (
    SELECT of_source, of_plane, of_account, of_region, managed_since, until,
        arrayJoin(arrayPushBack(groupArrayIf(
            (toUnixTimestamp64Milli(span_from), toUnixTimestamp64Milli(span_until)),
            source = of_source AND kind = '' AND problem = '' AND {{template "may_be_scope"}}
        ), (never, never))) AS span
    FROM scopes LEFT JOIN coverage ON source = of_source AND control_plane = of_plane
    GROUP BY of_source, of_plane, of_account, of_region, managed_since, until
),
breaks AS (
    SELECT *, span.1 AS next_read, max(span.2) OVER (
        PARTITION BY of_source, of_plane, of_account, of_region ORDER BY span ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS read_until
    FROM spans
)
SELECT if(of_source = 'kubernetes', concat('Kubernetes ', of_plane), concat('CloudTrail ', if(of_account = '', '(any account)', of_account), ' ', of_region)) AS Source,
    fromUnixTimestamp64Milli(greatest(read_until, managed_since, range_from), 'UTC') AS Start,
    fromUnixTimestamp64Milli(least(next_read, until), 'UTC') AS End,
    dateDiff('millisecond', Start, End) / 1000 AS Length
FROM breaks
WHERE Start < End
    AND NOT (next_read = never AND present - read_until <= if(of_source = 'kubernetes', 120000, 3600000))
    AND NOT (read_until = 0 AND next_read - managed_since < 1000)
ORDER BY Start DESC, Source
LIMIT 500
