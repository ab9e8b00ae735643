-- The facts under some subjects within a span, and the nearest on either side.
-- These are sought within a day first, so that years of syncs are not scanned.
WITH
    {from:DateTime64(3, 'UTC')} AS span_from,
    {until:DateTime64(3, 'UTC')} AS span_until,
    just_before AS (
        SELECT subject, max(time) AS nearest FROM subject_evidence
        WHERE subject IN (SELECT key FROM subjects) AND time < span_from AND time >= span_from - INTERVAL 1 DAY
        GROUP BY subject
    ),
    just_after AS (
        SELECT subject, min(time) AS nearest FROM subject_evidence
        WHERE subject IN (SELECT key FROM subjects) AND time > span_until AND time <= span_until + INTERVAL 1 DAY
        GROUP BY subject
    )
SELECT body FROM subject_evidence FINAL
WHERE subject IN (SELECT key FROM subjects) AND time >= span_from AND time <= span_until AND body != ''
UNION ALL
SELECT body FROM subject_evidence FINAL
WHERE body != '' AND (subject, time) IN (
    SELECT subject, nearest FROM just_before
    UNION ALL
    SELECT subject, nearest FROM just_after
    UNION ALL
    SELECT subject, max(time) FROM subject_evidence
    WHERE subject IN (SELECT key FROM subjects WHERE key NOT IN (SELECT subject FROM just_before)) AND time < span_from
    GROUP BY subject
    UNION ALL
    SELECT subject, min(time) FROM subject_evidence
    WHERE subject IN (SELECT key FROM subjects WHERE key NOT IN (SELECT subject FROM just_after)) AND time > span_until
    GROUP BY subject
)
