-- How far the next step of counting goes.
SELECT maxOrNull(revised) AS through
FROM (SELECT revised FROM revision_log WHERE revised > {from:DateTime64(3, 'UTC')} ORDER BY revised LIMIT 100000)
