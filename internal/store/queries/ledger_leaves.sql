SELECT position, leaf, checkpoint
FROM ledger_leaves FINAL
WHERE position >= {from:UInt64} AND position < {until:UInt64}
ORDER BY position
