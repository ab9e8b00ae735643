-- The incidents view says where the spec of the time is assumed.

-- +goose NO TRANSACTION
-- +goose Up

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
    body AS json, roles, channels, approved_by, attested, attested_end, accepted_until,
    toBool(JSONExtractBool(body, 'specAssumed')) AS spec_assumed
FROM reviewed_revisions AS source
WHERE NOT withdrawn AND superseded_by = '';
