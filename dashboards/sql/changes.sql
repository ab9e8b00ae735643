{{template "latest" .}}
SELECT time AS Time, actor AS Actor, event_name AS Call,
    {{template "label"}} AS Resource,
    tool AS Via, source_address AS Address, actor_arn AS ARN, event_id AS Event, incident AS Incident
FROM changes
WHERE incident {{template "is_latest"}}
ORDER BY Time DESC, Event, Incident
LIMIT 500
