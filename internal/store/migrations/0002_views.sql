-- The stable interface, which docs/sql.md describes. Views run with the rights
-- of whoever made them, so that a reader needs no grant on the tables.

-- +goose NO TRANSACTION
-- +goose Up

-- latest_revisions with the last review under each incident's present or former
-- IDs. The state is worked out here and not stored, since either side can change it.
CREATE VIEW IF NOT EXISTS reviewed_revisions DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT revisions.*,
    multiIf(last.verdict = '', 'unreviewed', last.judged = revisions.substance, last.verdict, 'reopened') AS review_state,
    last.reviewer AS reviewer, if(last.verdict = '', NULL, last.time) AS reviewed
FROM latest_revisions AS revisions FINAL
LEFT ANY JOIN (
    SELECT if(heir = '', incident, heir) AS current_id,
        argMax(toString(log.verdict), sequence) AS verdict, argMax(log.substance, sequence) AS judged,
        argMax(toString(log.reviewer), sequence) AS reviewer, argMax(log.time, sequence) AS time
    FROM review_log AS log
    LEFT JOIN (
        SELECT arrayJoin(former_ids) AS former, id AS heir
        FROM latest_revisions FINAL
        WHERE length(former_ids) > 0 AND superseded_by = ''
    ) AS heirs ON former = incident
    GROUP BY current_id
) AS last ON current_id = revisions.id
SETTINGS join_use_nulls = 0;

CREATE VIEW IF NOT EXISTS incidents DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
WITH coalesce(end_latest, greatest(now64(3), start_latest)) AS last_moment
SELECT id, revision, revised, outcome,
    resource_id, control_plane, api_version, kind, namespace, name,
    service, account, region, external_name, arn,
    start_earliest, start_latest, end_earliest, end_latest,
    dateDiff('millisecond', start_earliest, last_moment) / 1000 AS longest_seconds,
    attribution, actors[1] AS actor, actor_arns[1] AS actor_arn, actors, event_names, fields,
    historical, severity, rule, controls, allowed_seconds, exception, exception_expires,
    toBool(coalesce(last_moment <= exception_expires, false)) AS excepted,
    toBool(allowed_seconds > 0 AND longest_seconds > allowed_seconds AND NOT excepted) AS overdue,
    review_state, reviewer, reviewed, former_ids, owner,
    mapFromArrays(arrayMap(label -> splitByChar('=', label)[1], source.labels), arrayMap(label -> splitByChar('=', label)[2], source.labels)) AS labels,
    body AS json
FROM reviewed_revisions AS source
WHERE NOT withdrawn AND superseded_by = '';

CREATE VIEW IF NOT EXISTS incident_revisions DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT id, revision, revised, outcome, superseded_by, withdrawn, resource_id,
    start_earliest, start_latest, end_earliest, end_latest, actors[1] AS actor, severity, exception, body AS json
FROM revision_log FINAL;

CREATE VIEW IF NOT EXISTS reviews DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT sequence, time, incident, control_plane, revision, substance, verdict, note, ticket, reviewer, authenticated
FROM review_log FINAL;

CREATE VIEW IF NOT EXISTS windows DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT id, outcome, severity, historical,
    resource_id, control_plane, kind, namespace, name, account, region, external_name, arn,
    start_earliest, end_latest, coalesce(end_latest, greatest(now64(3, 'UTC'), start_latest)) AS exposed_until,
    actors, actor_arns, fields, former_ids, substance, owner, labels
FROM windows_by_end FINAL
WHERE NOT gone;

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
FROM windows_by_end FINAL
ARRAY JOIN JSONExtractArrayRaw(changes) AS change
WHERE NOT gone;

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

-- That a quiet trail was listed says neither that a period was read nor that it was not.
CREATE VIEW IF NOT EXISTS coverage DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT source, control_plane, kind, account, region, channel, collector, span_from, span_until, problem, lost
FROM coverage_spans FINAL
WHERE NOT JSONExtractBool(body, 'coverage', 'idle');

CREATE VIEW IF NOT EXISTS unmatched_writes DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT id, time, account, region, event_source, event_name
FROM call_matches FINAL
WHERE unmatched;
