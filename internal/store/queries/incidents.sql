WITH matching AS (
    SELECT anchor, start_earliest, id, body
    FROM latest_revisions FINAL
    WHERE superseded_by = '' AND (NOT withdrawn OR {withdrawn:Bool})
        AND start_earliest <= {until:DateTime64(3, 'UTC')}
        AND (end_latest IS NULL OR end_latest >= {from:DateTime64(3, 'UTC')})
        AND ({control_plane:String} = '' OR control_plane = {control_plane:String})
        AND ({account:String} = '' OR account = {account:String})
        AND ({kind:String} = '' OR lower(kind) = lower({kind:String}))
        AND ({name:String} = '' OR name = {name:String} OR external_name = {name:String})
        AND ({actor:String} = '' OR has(actor_arns, {actor:String})
            OR arrayExists(actor -> lowerUTF8(actor) = lowerUTF8({actor:String}), actors))
        AND (empty({outcomes:Array(String)}) OR has({outcomes:Array(String)}, outcome))
        AND start_earliest <= {after_start:DateTime64(3, 'UTC')}
        AND (start_earliest < {after_start:DateTime64(3, 'UTC')} OR id > {after_id:String})
)
SELECT body
FROM matching
-- Any page's worth of matches bounds how early the page can reach. Those first
-- in the table's own order are cheap to find, and give a close bound.
WHERE start_earliest >= (
    SELECT min(start_earliest)
    FROM (SELECT start_earliest FROM matching ORDER BY negate(toUnixTimestamp64Milli(anchor)) LIMIT {limit:UInt32})
)
ORDER BY start_earliest DESC, id
LIMIT {limit:UInt32}
-- Were the bound taken from older data, a page could fall short and pass for the last.
SETTINGS enable_shared_storage_snapshot_in_query = 1
