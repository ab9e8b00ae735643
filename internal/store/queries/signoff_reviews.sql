SELECT body FROM review_log FINAL
WHERE incident IN (SELECT key FROM ids)
