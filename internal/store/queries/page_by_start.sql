{{define "remaining"}}
    {{if .after_id}}
    start_earliest {{if .descending}}<={{else}}>={{end}} {after_start:DateTime64(3, 'UTC')}
        AND (start_earliest != {after_start:DateTime64(3, 'UTC')} OR id > {after_id:String})
    {{else}}true{{end}}
{{end -}}
{{template "matching.sql" .}},
-- Any page's worth of matches bounds how far the page can reach. Those first
-- in the table's own order are cheap to find, and give a close bound.
(
    SELECT {{if .descending}}min{{else}}max{{end}}(start_earliest)
    FROM (
        SELECT start_earliest FROM matching
        WHERE {{template "remaining" .}}
        ORDER BY negate(toUnixTimestamp64Milli(anchor)) {{if not .descending}}DESC{{end}}
        LIMIT {limit:UInt32}
    )
) AS reach
SELECT body, '' AS sort_text, toInt64(0) AS sort_number, start_earliest, id
FROM matching
WHERE {{template "remaining" .}} AND start_earliest {{if .descending}}>={{else}}<={{end}} reach AND anchor IN (
    -- Any revision that matches, the latest or not.
    SELECT anchor FROM latest_revisions
    {{template "where" .}}
        AND {{template "remaining" .}} AND start_earliest {{if .descending}}>={{else}}<={{end}} reach
)
ORDER BY start_earliest {{if .descending}}DESC{{end}}, id
LIMIT {limit:UInt32}
-- Were the bound taken from older data, a page could fall short and pass for the last.
SETTINGS enable_shared_storage_snapshot_in_query = 1
