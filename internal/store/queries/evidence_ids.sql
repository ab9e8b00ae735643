SELECT DISTINCT id
FROM evidence_log
WHERE id > {after:String} AND type != 'coverage'
ORDER BY id
LIMIT {limit:UInt32}
