SELECT position, leaf, checkpoint
FROM ledger_leaves
ORDER BY position DESC
LIMIT 1
