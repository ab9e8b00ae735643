{{template "scopes" .}}
SELECT DISTINCT arrayStringConcat(arrayFilter(part -> part != '', [channel, control_plane, kind, account, region]), ' ') AS Source,
    span_from AS Start, span_until AS End, problem AS Problem, if(lost, 'yes', 'no') AS "Evidence lost"
FROM coverage INNER JOIN scopes ON source = of_source AND control_plane = of_plane
WHERE problem != '' AND span_from <= $__toTime_ms AND span_until >= $__fromTime_ms
    AND {{template "may_be_scope"}}
ORDER BY End DESC, Source
LIMIT 500
