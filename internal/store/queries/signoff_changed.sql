-- The incidents that are in a signed period or were then, and have since been revised or reviewed,
-- or whose acceptance or exception has run out. They are those of SignOff.IncidentChanges.
WITH
    {signed:DateTime64(3, 'UTC')} AS signed,
    {now:DateTime64(3, 'UTC')} AS present,
    reviewed_since AS (SELECT incident FROM review_log WHERE sequence > {last_review:UInt64}),
    superseded_by = '' AND NOT withdrawn AND start_earliest <= {until:DateTime64(3, 'UTC')}
        AND (end_latest IS NULL OR end_latest >= {from:DateTime64(3, 'UTC')}) AS included
SELECT id, resource_id, total
FROM (
    SELECT id, resource_id, count() OVER () AS total
    FROM revision_log
    WHERE ({control_plane:String} = '' OR control_plane = {control_plane:String}) AND id IN (
        SELECT id FROM revision_log WHERE revised > signed
        UNION ALL
        SELECT incident FROM reviewed_since
        UNION ALL
        SELECT id FROM reviewed_revisions
        WHERE arrayExists(former -> former IN reviewed_since, former_ids)
            OR (accepted_until > signed AND accepted_until <= present)
            OR (end_latest IS NULL AND greatest(signed, start_latest) <= exception_expires AND exception_expires < present)
    )
    GROUP BY resource_id, id
    HAVING argMax(included, revision) OR argMaxIf(included, revision, revised <= signed)
)
ORDER BY id <= {after:String}, id
LIMIT {limit:UInt32}
