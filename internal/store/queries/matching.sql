{{/* The incidents that a Filter selects. The other lists begin with this.

Under FINAL only the key spares rows: one small part with an old and a new incident in it
brings back all that a skipping index has ruled out. So lookups first find their anchors. */ -}}
WITH
coalesce(end_latest, greatest({now:DateTime64(3, 'UTC')}, start_latest)) AS last_moment,
dateDiff('millisecond', start_earliest, last_moment) AS longest,
coalesce(last_moment <= exception_expires, false) AS excepted,
allowed_seconds > 0 AND longest > allowed_seconds * 1000 AND NOT excepted AS overdue,
matching AS (
    SELECT *
    FROM {{if or .reviews .with_reviews}}reviewed_revisions{{else}}latest_revisions FINAL{{end}}
    {{template "where" .}}
        {{if .reviews}}AND has({reviews:Array(String)}, review_state){{end}}
)
{{- define "where"}}
    WHERE superseded_by = '' {{if not .withdrawn}}AND NOT withdrawn{{end}}
        {{if .has_until}}     AND start_earliest <= {until:DateTime64(3, 'UTC')}{{end}}
        {{if .has_from}}      AND (end_latest IS NULL OR end_latest >= {from:DateTime64(3, 'UTC')}){{end}}
        {{if .restricted}}    AND control_plane IN (SELECT key FROM control_planes){{end}}
        {{if .by_ids}}        AND id IN (SELECT key FROM ids) AND anchor IN (SELECT anchor FROM latest_revisions WHERE id IN (SELECT key FROM ids)){{end}}
        {{if .control_plane}} AND control_plane = {control_plane:String}{{end}}
        {{if .labels}}        AND hasAll(labels, {labels:Array(String)}){{end}}
        {{if .owner}}         AND owner = {owner:String}{{end}}
        {{if .resource}}      AND resource_id = {resource:String} AND anchor IN (SELECT anchor FROM revision_log WHERE resource_id = {resource:String}){{end}}
        {{if .account}}       AND account = {account:String}{{end}}
        {{if .kind}}          AND lower(kind) = lower({kind:String}){{end}}
        {{if .name}}          AND (name = {name:String} OR external_name = {name:String}){{end}}
        {{if .actor}}         AND (has(actor_arns, {actor:String}) OR arrayExists(actor -> lowerUTF8(actor) = lowerUTF8({actor:String}), actors)){{end}}
        {{if .outcomes}}      AND has({outcomes:Array(String)}, outcome){{end}}
        {{if .severities}}    AND has({severities:Array(String)}, severity){{end}}
        {{if .control}}       AND arrayExists(control -> has([lower(control), splitByChar(':', control)[1]], lower({control:String})), controls){{end}}
        {{if .search}}        AND arrayAll(word -> position(words, word) > 0, {search:Array(String)}){{end}}
        {{if .open}}          AND end_latest IS NULL{{end}}
        {{if .overdue}}       AND overdue{{end}}
{{end}}
