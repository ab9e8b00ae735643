-- The rules in force.
SELECT body FROM ruling_log ORDER BY since DESC LIMIT 1
