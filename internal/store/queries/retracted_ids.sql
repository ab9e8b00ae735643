SELECT DISTINCT id
FROM evidence_copies
WHERE id > {after:String} AND retracted
ORDER BY id
LIMIT {limit:UInt32}
