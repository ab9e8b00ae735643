-- The incidents that are open or ended since a time. Each was found when it first
-- had its present severity and live evidence, under its own ID or a former one.
WITH
coalesce(end_latest, greatest({now:DateTime64(3, 'UTC')}, start_latest)) AS last_moment,
(end_latest IS NULL OR end_latest >= {since:DateTime64(3, 'UTC')}) AS recent
SELECT any(control_plane) AS plane, severity, any(historical) AS is_historical, any(excepted) AS is_excepted,
    any(resource_id) AS resource, any(outcome) AS state, any(review_state) AS review, any(open) AS is_open, any(overdue) AS is_overdue,
    any(start_earliest) AS earliest, any(start_latest) AS latest, min(rated) AS found
FROM (
    SELECT id, arrayJoin(arrayPushBack(former_ids, id)) AS kin, control_plane, severity, historical, resource_id, outcome, review_state,
        start_earliest, start_latest, toBool(end_latest IS NULL) AS open,
        toBool(coalesce(last_moment <= exception_expires, false)) AS excepted,
        toBool(allowed_seconds > 0 AND dateDiff('millisecond', start_earliest, last_moment) > allowed_seconds * 1000 AND NOT excepted) AS overdue
    FROM reviewed_revisions
    WHERE recent AND NOT withdrawn AND superseded_by = ''
) AS standing
LEFT JOIN (
    SELECT id AS kin, severity, minOrNull(revised) AS rated
    FROM revision_log
    WHERE NOT historical AND resource_id IN (SELECT resource_id FROM latest_revisions FINAL WHERE recent AND NOT historical)
    GROUP BY id, severity
) AS ratings USING (kin, severity)
GROUP BY id, severity
