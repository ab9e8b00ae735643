{{template "gaps" .}}
SELECT intervalLengthSum(gap_from, gap_until) / 1000 AS "Not watched"
FROM gaps
