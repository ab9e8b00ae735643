-- +goose NO TRANSACTION
-- +goose Up

-- A resource's owner, and the times in which its spec was not enforced. Both are
-- in the body too; here the inventory reads them for a whole fleet without it.
ALTER TABLE resource_states ADD COLUMN IF NOT EXISTS history String CODEC(ZSTD(1));

-- The record: the periods that were signed off. An empty control plane stands for all.
CREATE TABLE IF NOT EXISTS signoff_log (
    id            String,
    time          DateTime64(3, 'UTC'),
    period_from   DateTime64(3, 'UTC'),
    period_until  DateTime64(3, 'UTC'),
    control_plane String,
    reviewer      String,
    authenticated Bool,
    body          String CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree
ORDER BY id
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;
