SELECT DISTINCT collector, source
FROM collector_runs
