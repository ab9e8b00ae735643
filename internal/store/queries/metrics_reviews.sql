-- The incidents that await a review, and how many have since before a time.
SELECT control_plane AS plane, severity, historical AS is_historical,
    toBool(coalesce(coalesce(end_latest, {now:DateTime64(3, 'UTC')}) <= exception_expires, false)) AS is_excepted,
    count() AS awaited,
    countIf(rule != 'permitted-by-spec' AND if(review_state = 'reopened', greatest(revised, coalesce(accepted_until, revised)), start_latest) < {due:DateTime64(3, 'UTC')}) AS overdue
FROM reviewed_revisions
WHERE review_state IN ('unreviewed', 'reopened') AND NOT withdrawn AND superseded_by = ''
GROUP BY ALL
