-- The time before which retention has removed rows, by the leaves from a position on.
SELECT
    assumeNotNull((SELECT maxOrDefault(position + 1) FROM (SELECT position FROM ledger_leaves ORDER BY position DESC LIMIT 1))) AS leaves,
    assumeNotNull((
        SELECT maxOrDefault(parseDateTime64BestEffortOrZero(splitByChar(' ', leaf)[2], 3, 'UTC'))
        FROM ledger_leaves
        PREWHERE position >= {from:UInt64} AND kind = 'expiry'
    )) AS horizon
