{{template "matching.sql" .}},
toUnixTimestamp64Milli(greatest(start_earliest, {from:DateTime64(3, 'UTC')})) AS clipped_from,
greatest(clipped_from, toUnixTimestamp64Milli(least(last_moment, {until:DateTime64(3, 'UTC')}))) AS clipped_until
-- A row for each owner, or else for each severity and one named all.
SELECT bucket,
    sum(n) AS incidents, count() AS resources, sum(n_open) AS open, sum(n_overdue) AS overdue_incidents, sum(n_excepted) AS excepted_incidents,
    sum(n_awaiting) AS awaiting, sum(n_follow_up) AS follow_up, sum(exposed) / 1000 AS seconds
FROM (
    SELECT bucket, count() AS n, countIf(end_latest IS NULL) AS n_open, countIf(overdue) AS n_overdue, countIf(excepted) AS n_excepted,
        countIf(review_state IN ('unreviewed', 'reopened')) AS n_awaiting, countIf(review_state = 'needs_follow_up') AS n_follow_up,
        intervalLengthSumIf(clipped_from, clipped_until, severity != 'info'{{if not .by_owner}} OR bucket = 'info'{{end}}) AS exposed
    FROM matching
    ARRAY JOIN {{if .by_owner}}[toString(owner)]{{else}}[toString(severity), 'all']{{end}} AS bucket
    GROUP BY bucket, resource_id
)
GROUP BY bucket
