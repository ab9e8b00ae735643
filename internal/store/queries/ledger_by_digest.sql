SELECT DISTINCT leaf
FROM ledger_leaves
PREWHERE kind = {kind:String}
WHERE digest IN (SELECT key FROM digests)
