SELECT body
FROM review_log FINAL
ORDER BY sequence
