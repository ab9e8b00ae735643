SELECT DISTINCT collector, source
FROM collector_runs
WHERE source != 'import'
