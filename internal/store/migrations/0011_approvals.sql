-- Standing approvals, attestations, and the roles and channels that lists filter by.

-- +goose NO TRANSACTION
-- +goose Up

-- The defaults give earlier rows what the reporter writes into new ones.
ALTER TABLE latest_revisions
    ADD COLUMN IF NOT EXISTS approved_by LowCardinality(String),
    ADD COLUMN IF NOT EXISTS roles Array(LowCardinality(String)) DEFAULT arrayDistinct(arrayFilter(
        value -> value != '', arrayMap(change -> JSONExtractString(change, 'actor', 'role'), JSONExtractArrayRaw(body, 'changes')))),
    ADD COLUMN IF NOT EXISTS channels Array(LowCardinality(String)) DEFAULT arrayDistinct(arrayFilter(
        value -> value != '', arrayMap(change -> JSONExtractString(change, 'actor', 'channel'), JSONExtractArrayRaw(body, 'changes'))));

ALTER TABLE revision_log
    ADD COLUMN IF NOT EXISTS approved_by LowCardinality(String),
    ADD COLUMN IF NOT EXISTS roles Array(LowCardinality(String)) DEFAULT arrayDistinct(arrayFilter(
        value -> value != '', arrayMap(change -> JSONExtractString(change, 'actor', 'role'), JSONExtractArrayRaw(body, 'changes')))),
    ADD COLUMN IF NOT EXISTS channels Array(LowCardinality(String)) DEFAULT arrayDistinct(arrayFilter(
        value -> value != '', arrayMap(change -> JSONExtractString(change, 'actor', 'channel'), JSONExtractArrayRaw(body, 'changes'))));

-- This goes on in the background. Until it is done, those filters read the bodies.
ALTER TABLE latest_revisions MATERIALIZE COLUMN roles, MATERIALIZE COLUMN channels;

ALTER TABLE windows_by_end ADD COLUMN IF NOT EXISTS approved_by LowCardinality(String);

ALTER TABLE review_log
    ADD COLUMN IF NOT EXISTS ended Nullable(DateTime64(3, 'UTC')),
    ADD COLUMN IF NOT EXISTS accepted_until Nullable(DateTime64(3, 'UTC'));

-- latest_revisions with the last verdict and the last attestation under each incident's
-- present or former IDs. It gives the states that drift.Incident.Status gives.
CREATE OR REPLACE VIEW reviewed_revisions DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
WITH
    last.verdict != '' AND last.judged = revisions.substance AS is_judged,
    last.verdict = 'needs_follow_up' AS is_follow_up,
    last.attestation != '' AND last.attested_digest = revisions.substance AND NOT (is_follow_up AND last.verdict_is_later) AS is_current,
    is_current AND coalesce(last.until <= now64(3), false) AS is_expired,
    approved_by != '' AND coalesce(coalesce(end_latest, greatest(now64(3), start_latest)) <= exception_expires, false) AS is_approved
SELECT revisions.*,
    toBool(is_current AND NOT is_expired) AS attested,
    multiIf(
        is_expired AND coalesce(last.time < last.until, false), 'reopened',
        attested AND (NOT is_judged OR is_follow_up), last.attestation,
        is_judged, last.verdict,
        is_approved AND last.verdict NOT IN ('unauthorized', 'needs_follow_up'), 'approved',
        last.verdict = '' AND last.attestation = '', 'unreviewed',
        'reopened') AS review_state,
    last.reviewer AS reviewer, if(last.verdict = '', NULL, last.time) AS reviewed,
    if(is_current, last.end, NULL) AS attested_end, if(is_current, last.until, NULL) AS accepted_until
FROM latest_revisions AS revisions FINAL
LEFT ANY JOIN (
    WITH log.verdict IN ('attested', 'accepted') AS attests
    SELECT if(heir = '', incident, heir) AS current_id,
        argMaxIf(toString(log.verdict), sequence, NOT attests) AS verdict, argMaxIf(log.substance, sequence, NOT attests) AS judged,
        argMaxIf(toString(log.reviewer), sequence, NOT attests) AS reviewer, argMaxIf(log.time, sequence, NOT attests) AS time,
        argMaxIf(toString(log.verdict), sequence, attests) AS attestation, argMaxIf(log.substance, sequence, attests) AS attested_digest,
        if(attestation = 'attested', argMaxIf(log.ended, sequence, attests), NULL) AS end,
        if(attestation = 'accepted', argMaxIf(log.accepted_until, sequence, attests), NULL) AS until,
        NOT argMax(attests, sequence) AS verdict_is_later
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
    review_state, reviewer, reviewed, former_ids, owner,
    mapFromArrays(arrayMap(label -> splitByChar('=', label)[1], source.labels), arrayMap(label -> splitByChar('=', label)[2], source.labels)) AS labels,
    body AS json, roles, channels, approved_by, attested, attested_end, accepted_until
FROM reviewed_revisions AS source
WHERE NOT withdrawn AND superseded_by = '';

CREATE OR REPLACE VIEW reviews DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT sequence, time, incident, control_plane, revision, substance, verdict, note, ticket, reviewer, authenticated,
    ended, accepted_until
FROM review_log FINAL;

CREATE OR REPLACE VIEW windows DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT id, outcome, severity, historical,
    resource_id, control_plane, kind, namespace, name, account, region, external_name, arn,
    start_earliest, end_latest, coalesce(end_latest, greatest(now64(3, 'UTC'), start_latest)) AS exposed_until,
    actors, actor_arns, fields, former_ids, substance, owner, labels,
    toBool(approved_by != '' AND coalesce(exposed_until <= exception_expires, false)) AS approved
FROM windows_by_end FINAL
WHERE NOT gone;
