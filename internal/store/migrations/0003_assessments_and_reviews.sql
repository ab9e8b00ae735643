-- What the policy and the reviewers make of each incident.

-- +goose NO TRANSACTION
-- +goose Up

DROP VIEW IF EXISTS latest_revisions_feed;

ALTER TABLE revision_log
    ADD COLUMN IF NOT EXISTS severity          LowCardinality(String),
    ADD COLUMN IF NOT EXISTS rule              LowCardinality(String),
    ADD COLUMN IF NOT EXISTS controls          Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS allowed_seconds   Int64,
    ADD COLUMN IF NOT EXISTS exception         LowCardinality(String),
    ADD COLUMN IF NOT EXISTS exception_expires Nullable(DateTime64(3, 'UTC')),
    ADD COLUMN IF NOT EXISTS substance         String,
    ADD COLUMN IF NOT EXISTS former_ids        Array(String),
    ADD COLUMN IF NOT EXISTS words             String CODEC(ZSTD(1));

ALTER TABLE latest_revisions
    ADD COLUMN IF NOT EXISTS severity          LowCardinality(String),
    ADD COLUMN IF NOT EXISTS rule              LowCardinality(String),
    ADD COLUMN IF NOT EXISTS controls          Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS allowed_seconds   Int64,
    ADD COLUMN IF NOT EXISTS exception         LowCardinality(String),
    ADD COLUMN IF NOT EXISTS exception_expires Nullable(DateTime64(3, 'UTC')),
    ADD COLUMN IF NOT EXISTS substance         String,
    ADD COLUMN IF NOT EXISTS former_ids        Array(String),
    ADD COLUMN IF NOT EXISTS words             String CODEC(ZSTD(1)),
    ADD INDEX IF NOT EXISTS by_former_ids length(former_ids) TYPE minmax GRANULARITY 1;

CREATE MATERIALIZED VIEW IF NOT EXISTS latest_revisions_feed TO latest_revisions
AS SELECT * FROM revision_log;

-- The record: every review, under the ID that the incident had at the time.
CREATE TABLE IF NOT EXISTS review_log (
    incident      String,
    sequence      UInt64,
    time          DateTime64(3, 'UTC'),
    control_plane LowCardinality(String),
    revision      UInt32,
    substance     String,
    verdict       LowCardinality(String),
    note          String CODEC(ZSTD(1)),
    ticket        String,
    reviewer      LowCardinality(String),
    authenticated Bool,
    body          String CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree
ORDER BY (incident, sequence)
SETTINGS index_granularity = 256,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- latest_revisions with the last review under each incident's present or former
-- IDs. The state is worked out here and not stored, since either side can change it.
CREATE OR REPLACE VIEW reviewed_revisions DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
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

CREATE OR REPLACE VIEW incidents DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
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
    review_state, reviewer, reviewed, former_ids, body AS json
FROM reviewed_revisions
WHERE NOT withdrawn AND superseded_by = '';

CREATE OR REPLACE VIEW incident_revisions DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT id, revision, revised, outcome, superseded_by, withdrawn, resource_id,
    start_earliest, start_latest, end_earliest, end_latest, actors[1] AS actor, severity, exception, body AS json
FROM revision_log FINAL;

CREATE VIEW IF NOT EXISTS reviews DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT sequence, time, incident, control_plane, revision, verdict, note, ticket, reviewer, authenticated
FROM review_log FINAL;
