-- The incidents that were revised or reviewed after a sign-off, and are in its period or were then.
WITH
    {signed:DateTime64(3, 'UTC')} AS signed,
    superseded_by = '' AND NOT withdrawn AND start_earliest <= {until:DateTime64(3, 'UTC')}
        AND (end_latest IS NULL OR end_latest >= {from:DateTime64(3, 'UTC')}) AS included
SELECT id, resource_id, total
FROM (
    SELECT id, resource_id, count() OVER () AS total
    FROM revision_log
    WHERE ({control_plane:String} = '' OR control_plane = {control_plane:String}) AND id IN (
        SELECT id FROM revision_log WHERE revised > signed
        UNION ALL
        SELECT incident FROM review_log WHERE sequence > {last_review:UInt64}
    )
    GROUP BY resource_id, id
    HAVING argMax(included, revision) OR argMaxIf(included, revision, revised <= signed)
)
ORDER BY id <= {after:String}, id
LIMIT {limit:UInt32}
