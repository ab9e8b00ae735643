{{/* The view incidents would read every review. This looks up those of 500, under each of their IDs. */}}
{{template "latest" .}}
SELECT id AS Incident, start_earliest AS Start, end_latest AS End, dateDiff('millisecond', start_earliest, exposed_until) / 1000 AS Longest,
    {{template "label"}} AS Resource, {{template "owner"}} AS Owner,
    severity AS Severity, outcome AS Outcome, arrayStringConcat(actors, ', ') AS Actors, arrayStringConcat(fields, ', ') AS Fields,
    multiIf(verdict = '', 'unreviewed', judged = substance, verdict, 'reopened') AS Review
FROM (
    SELECT *, arrayJoin(arrayPushBack(former_ids, id)) AS kin FROM windows
    WHERE id {{template "is_latest"}}
) AS shown
LEFT JOIN (
    SELECT incident, sequence, verdict, substance AS judged FROM reviews
    WHERE incident IN (SELECT arrayJoin(arrayConcat(latest.1, latest.2)))
) AS judgements ON incident = kin
ORDER BY Start DESC, Incident, sequence DESC
LIMIT 1 BY Incident
