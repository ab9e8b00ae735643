-- Rows go by their digests, so nothing goes but what the ledger says has expired.
DELETE FROM {table:Identifier}
WHERE lower(hex(SHA256(body))) IN (
    SELECT digest FROM ledger_leaves WHERE position >= {from:UInt64} AND position < {until:UInt64} AND kind = 'expiry'
)
SETTINGS allow_nondeterministic_mutations = 1
