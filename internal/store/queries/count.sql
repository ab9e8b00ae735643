{{template "matching.sql" .}}
SELECT count() AS incidents
FROM matching
