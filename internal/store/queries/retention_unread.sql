-- Old facts that bear on no resource. Calls that stop and start trails stay, as
-- coverage does, since a trail can stay stopped for any time.
SELECT DISTINCT id
FROM evidence_log
WHERE id > {after:String} AND time < {before:DateTime64(3, 'UTC')} AND id NOT IN (
    SELECT id
    FROM subject_evidence
    WHERE time < {before:DateTime64(3, 'UTC')}
        AND (subject = {logging:String} OR subject IN (SELECT subject FROM subject_readers))
)
ORDER BY id
LIMIT {limit:UInt32}
