SELECT DISTINCT position, leaf
FROM ledger_leaves
WHERE position >= {from:UInt64} AND position < {until:UInt64} AND kind = 'revision'
ORDER BY position
LIMIT {limit:UInt32}
