INSERT INTO call_matches
SELECT * REPLACE (false AS unmatched, {at:DateTime64(3, 'UTC')} AS updated)
FROM (SELECT * FROM call_matches FINAL WHERE (time, id) IN (SELECT time, key FROM calls) AND unmatched)
