-- Where the last two entries of the ledger end, among those from a position on.
SELECT DISTINCT position
FROM ledger_leaves
WHERE position >= {from:UInt64} AND checkpoint != ''
ORDER BY position DESC
LIMIT 2
