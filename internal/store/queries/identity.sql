-- Unlike the database's own, a table's UUID is the same on every replica.
SELECT toString(uuid) AS body FROM system.tables WHERE database = currentDatabase() AND name = 'ledger_leaves'
