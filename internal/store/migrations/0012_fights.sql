-- The rounds of fights, and the changes that a spec permits. No earlier revision is either.

-- +goose NO TRANSACTION
-- +goose Up

ALTER TABLE windows_by_end
    ADD COLUMN IF NOT EXISTS fight String,
    ADD COLUMN IF NOT EXISTS fight_round UInt32,
    ADD COLUMN IF NOT EXISTS fight_since Nullable(DateTime64(3, 'UTC')),
    ADD COLUMN IF NOT EXISTS fight_gap_seconds Int64,
    ADD COLUMN IF NOT EXISTS permitted Bool;

CREATE VIEW IF NOT EXISTS fights DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT fight AS id, resource_id, control_plane, kind, namespace, name, fields, severity,
    argMax(actors[1], (notEmpty(actors), fight_round)) AS actor, max(fight_round) AS rounds,
    assumeNotNull(min(fight_since)) AS first_start, max(start_latest) AS last_start
FROM windows_by_end FINAL
WHERE NOT gone AND fight != ''
GROUP BY fight, resource_id, control_plane, kind, namespace, name, fields, severity;
