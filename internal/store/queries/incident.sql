SELECT body
FROM latest_revisions
WHERE id = {id:String}
ORDER BY revised DESC
LIMIT 1
