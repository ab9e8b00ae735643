-- The projection marks_by_day answers this. Without FINAL, a merge can change a mark too.
SELECT intDiv(negate(toUnixTimestamp64Milli(anchor)), 86400000) AS day, sum(mark) AS marks
FROM latest_revisions
GROUP BY day
