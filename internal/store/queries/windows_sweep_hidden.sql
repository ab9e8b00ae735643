DELETE FROM windows_by_end
WHERE NOT gone AND revised < {before:DateTime64(3, 'UTC')} AND (id, toString(tuple(end_latest))) IN (
    SELECT id, toString(tuple(end_latest))
    FROM windows_by_end FINAL
    WHERE gone AND revised < {before:DateTime64(3, 'UTC')}
)
SETTINGS allow_nondeterministic_mutations = 1
