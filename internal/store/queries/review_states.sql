{{template "matching.sql" .}}
SELECT toString(review_state) AS state, count() AS incidents
FROM matching
GROUP BY state
