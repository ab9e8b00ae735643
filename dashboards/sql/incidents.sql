{{template "selected" .}}
SELECT id AS Incident, start_earliest AS Start, end_latest AS End, longest_seconds AS Longest,
    {{template "label"}} AS Resource,
    severity AS Severity, outcome AS Outcome, arrayStringConcat(actors, ', ') AS Actors,
    arrayStringConcat(fields, ', ') AS Fields, review_state AS Review
FROM incidents
WHERE {{template "overlaps"}}
    AND id IN (SELECT id FROM selected ORDER BY since DESC, id LIMIT 500)
ORDER BY Start DESC, Incident
