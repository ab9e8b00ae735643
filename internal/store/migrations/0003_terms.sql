-- +goose NO TRANSACTION
-- +goose Up

-- When the latest writer began, by the ledger's time. A leader that is cut off
-- from NATS has no other way to learn that it has a successor.
CREATE TABLE IF NOT EXISTS last_term (
    began DateTime64(3, 'UTC')
) ENGINE = ReplacingMergeTree(began)
ORDER BY tuple()
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;
