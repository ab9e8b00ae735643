{{template "matching.sql" .}}
-- In the table's own order, a list of any length needs no sorting.
SELECT body
FROM matching
ORDER BY negate(toUnixTimestamp64Milli(anchor)), id
SETTINGS max_block_size = 1024
