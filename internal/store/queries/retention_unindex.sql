DELETE FROM {table:Identifier}
WHERE id IN (
    SELECT subject FROM ledger_leaves WHERE position >= {from:UInt64} AND position < {until:UInt64} AND kind = 'expiry'
    EXCEPT
    SELECT id FROM evidence_log
    WHERE id IN (SELECT subject FROM ledger_leaves WHERE position >= {from:UInt64} AND position < {until:UInt64})
)
SETTINGS allow_nondeterministic_mutations = 1
