DELETE FROM {table:Identifier}
WHERE resource_id NOT IN (SELECT resource_id FROM evidence_log UNION DISTINCT SELECT resource_id FROM revision_log)
SETTINGS allow_nondeterministic_mutations = 1
