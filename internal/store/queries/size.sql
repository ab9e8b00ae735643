SELECT
    assumeNotNull((SELECT count() FROM evidence_log FINAL WHERE type != 'coverage')) AS evidence,
    assumeNotNull((SELECT count() FROM resource_states FINAL)) AS resources
