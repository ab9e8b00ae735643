-- Views for dashboards, which need no review and should not pay for reading them all.

-- +goose NO TRANSACTION
-- +goose Up

CREATE VIEW IF NOT EXISTS windows DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT id, outcome, severity, historical,
    resource_id, control_plane, kind, namespace, name, account, region, external_name, arn,
    start_earliest, end_latest, coalesce(end_latest, greatest(now64(3, 'UTC'), start_latest)) AS exposed_until,
    actors, actor_arns
FROM latest_revisions FINAL
WHERE NOT withdrawn AND superseded_by = '';

CREATE VIEW IF NOT EXISTS changes DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT id AS incident, start_earliest, end_latest,
    resource_id, control_plane, kind, namespace, name,
    parseDateTime64BestEffort(JSONExtractString(change, 'time'), 3, 'UTC') AS time,
    JSONExtractString(change, 'eventId') AS event_id,
    JSONExtractString(change, 'eventSource') AS event_source,
    JSONExtractString(change, 'eventName') AS event_name,
    JSONExtractString(change, 'actor', 'name') AS actor,
    JSONExtractString(change, 'actor', 'arn') AS actor_arn,
    JSONExtractString(change, 'actor', 'channel') AS tool,
    JSONExtractString(change, 'actor', 'sourceAddress') AS source_address
FROM latest_revisions FINAL
ARRAY JOIN JSONExtractArrayRaw(body, 'changes') AS change
WHERE NOT withdrawn AND superseded_by = '';

-- Selecting by overlap, in the form that docs/sql.md gives, passes over what ended long ago.
ALTER TABLE latest_revisions
    ADD INDEX IF NOT EXISTS by_end_or_open end_latest TYPE minmax GRANULARITY 1;
