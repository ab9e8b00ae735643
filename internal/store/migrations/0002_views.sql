-- The stable interface, which docs/sql.md describes. Views run with the rights
-- of whoever made them, so that a reader needs no grant on the tables.

-- +goose NO TRANSACTION
-- +goose Up

CREATE VIEW IF NOT EXISTS incidents DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT id, revision, revised, outcome,
    resource_id, control_plane, api_version, kind, namespace, name,
    service, account, region, external_name, arn,
    start_earliest, start_latest, end_earliest, end_latest,
    dateDiff('millisecond', start_earliest, coalesce(end_latest, greatest(now64(3), start_latest))) / 1000 AS longest_seconds,
    attribution, actors[1] AS actor, actor_arns[1] AS actor_arn, actors, event_names, fields,
    historical, body AS json
FROM latest_revisions FINAL
WHERE NOT withdrawn AND superseded_by = '';

CREATE VIEW IF NOT EXISTS incident_revisions DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT id, revision, revised, outcome, superseded_by, withdrawn, resource_id,
    start_earliest, start_latest, end_earliest, end_latest, actors[1] AS actor, body AS json
FROM revision_log FINAL;

-- A call that several channels brought is one row. A filter on anything but the
-- ID applies after the choice, so that it cannot bring back a lesser copy.
CREATE VIEW IF NOT EXISTS evidence DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT id, best.1 AS time, best.2 AS type, best.3 AS control_plane, best.4 AS resource_id,
    best.5 AS channel, best.6 AS collector, best.7 AS arrived, best.8 AS backfill, channels, json
FROM (
    SELECT id, arraySort(groupUniqArray(channel)) AS channels,
        argMax((time, type, control_plane, resource_id, channel, collector, arrived, backfill), (authority, seniority, channel)) AS best,
        argMax(body, (authority, seniority, channel)) AS json
    FROM evidence_log
    GROUP BY id
);

CREATE VIEW IF NOT EXISTS resources DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT resource_id, control_plane, api_version, kind, namespace, name,
    service, account, region, external_name, arn, managed_from, managed_until
FROM resource_states FINAL
WHERE managed_from IS NOT NULL;

CREATE VIEW IF NOT EXISTS loops DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT resource_id, control_plane, api_version, kind, namespace, name,
    assumeNotNull(loop_first) AS first_update, assumeNotNull(loop_last) AS last_update, loop_updates AS updates
FROM resource_states FINAL
WHERE loop_updates > 0;

CREATE VIEW IF NOT EXISTS coverage DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT source, control_plane, kind, account, region, channel, collector, span_from, span_until, problem, lost
FROM coverage_spans FINAL;

CREATE VIEW IF NOT EXISTS unmatched_writes DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT id, time, account, region, event_source, event_name
FROM call_matches FINAL
WHERE unmatched;
