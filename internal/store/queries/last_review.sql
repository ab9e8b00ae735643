SELECT max(sequence) AS sequence
FROM review_log
