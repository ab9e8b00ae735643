{{template "selected" .}}
SELECT time AS Time, actor AS Actor, event_name AS Call,
    {{template "label"}} AS Resource,
    tool AS Via, source_address AS Address, actor_arn AS ARN, event_id AS Event, incident AS Incident
FROM changes
WHERE {{template "overlaps"}}
    AND incident IN (SELECT id FROM selected ORDER BY since DESC, id LIMIT 500)
ORDER BY Time DESC, Event, Incident
LIMIT 500
