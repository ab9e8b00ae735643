SELECT collector, run, source, sequence, newest
FROM collector_runs FINAL
WHERE run IN (SELECT key FROM runs)
