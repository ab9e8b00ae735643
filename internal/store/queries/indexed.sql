-- The index can serve a set of subjects with one time, but not a time for each.
-- So subjects come in tiers of like age, and a dormant resource does not drag in
-- the history of a busy one.
SELECT groupArray(subject) AS subjects, any(copy) AS body
FROM (
    SELECT subject, id, body AS copy
    FROM subject_evidence FINAL
    PREWHERE subject IN (SELECT key FROM tier0) AND time >= {since0:DateTime64(3, 'UTC')}
        OR subject IN (SELECT key FROM tier1) AND time >= {since1:DateTime64(3, 'UTC')}
        OR subject IN (SELECT key FROM tier2) AND time >= {since2:DateTime64(3, 'UTC')}
        OR subject IN (SELECT key FROM tier3) AND time >= {since3:DateTime64(3, 'UTC')}
    WHERE body != ''
)
GROUP BY id
-- The driver reads a block whole, into a buffer that it grows by copying.
SETTINGS max_block_size = 1024
