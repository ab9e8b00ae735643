{{template "matching.sql" .}},
remaining AS (
    SELECT anchor, start_earliest, id, body
    FROM matching
    {{if .after_id}}
    WHERE start_earliest {{if .descending}}<={{else}}>={{end}} {after_start:DateTime64(3, 'UTC')}
        AND (start_earliest != {after_start:DateTime64(3, 'UTC')} OR id > {after_id:String})
    {{end}}
)
SELECT body, '' AS sort_text, toInt64(0) AS sort_number, start_earliest, id
FROM remaining
-- Any page's worth of matches bounds how far the page can reach. Those first
-- in the table's own order are cheap to find, and give a close bound.
WHERE start_earliest {{if .descending}}>={{else}}<={{end}} (
    SELECT {{if .descending}}min{{else}}max{{end}}(start_earliest)
    FROM (
        SELECT start_earliest FROM remaining
        ORDER BY negate(toUnixTimestamp64Milli(anchor)) {{if not .descending}}DESC{{end}}
        LIMIT {limit:UInt32}
    )
)
ORDER BY start_earliest {{if .descending}}DESC{{end}}, id
LIMIT {limit:UInt32}
-- Were the bound taken from older data, a page could fall short and pass for the last.
SETTINGS enable_shared_storage_snapshot_in_query = 1
