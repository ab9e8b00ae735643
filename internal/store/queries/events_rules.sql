SELECT since AS time
FROM ruling_log
