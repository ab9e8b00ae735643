SELECT *
FROM latest_revisions FINAL
WHERE NOT withdrawn AND superseded_by = ''
