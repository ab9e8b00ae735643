-- A call that only retracted imports brought no longer counts as unmatched. One that a
-- retracted observation may have matched counts, until its resource is correlated again.
INSERT INTO call_matches
SELECT * REPLACE (NOT unmatched AS unmatched, {at:DateTime64(3, 'UTC')} AS updated)
FROM (
    SELECT *
    FROM call_matches FINAL
    WHERE unmatched AND (time, id) IN (
        SELECT time, id FROM evidence_copies WHERE type = 'call' AND retracted
        EXCEPT
        SELECT time, id FROM evidence_copies
        WHERE id IN (SELECT id FROM evidence_copies WHERE type = 'call' AND retracted) AND NOT retracted
    ) OR NOT unmatched AND (time, id) IN (
        SELECT time, id FROM subject_evidence FINAL
        WHERE body != '' AND subject IN (
            SELECT subject FROM subject_readers
            WHERE resource_id IN (SELECT resource_id FROM evidence_copies WHERE type = 'observation' AND retracted)
        )
    )
)
