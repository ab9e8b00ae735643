{{template "matching.sql" .}},
{{if eq .by "resource"}}lowerUTF8(concat(name, ' ', kind)){{else if eq .by "owner"}}concat(toString(owner = ''), owner){{else}}''{{end}} AS sort_text,
toInt64({{if eq .by "duration"}}longest{{else if eq .by "severity"}}indexOf({ranks:Array(String)}, severity){{else}}0{{end}}) AS sort_number
SELECT body, sort_text, sort_number, start_earliest, id
FROM latest_revisions FINAL
-- The page is found among the narrow columns, so that only its own bodies are read.
WHERE (negate(toUnixTimestamp64Milli(anchor)), id) IN (
    SELECT negate(toUnixTimestamp64Milli(anchor)), id
    FROM matching
    {{if .after_id}}
    WHERE (sort_text, sort_number) {{if .descending}}<{{else}}>{{end}} ({after_text:String}, {after_number:Int64})
        OR sort_text = {after_text:String} AND sort_number = {after_number:Int64} AND (
            start_earliest < {after_start:DateTime64(3, 'UTC')}
            OR start_earliest = {after_start:DateTime64(3, 'UTC')} AND id > {after_id:String})
    {{end}}
    {{block "order" .}}ORDER BY sort_text {{if .descending}}DESC{{end}}, sort_number {{if .descending}}DESC{{end}}, start_earliest DESC, id{{end}}
    LIMIT {limit:UInt32}
)
{{template "order" .}}
SETTINGS enable_shared_storage_snapshot_in_query = 1
