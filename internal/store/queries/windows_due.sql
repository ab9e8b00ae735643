WITH assumeNotNull((SELECT max(revised) FROM windows_by_end)) - INTERVAL 1 DAY AS before
SELECT before, countIf(gone AND revised < before) AS tombstones
FROM windows_by_end
