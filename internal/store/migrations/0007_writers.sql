-- +goose NO TRANSACTION
-- +goose Up

-- Each reporter's last claim to be the one that writes. The lease in NATS cannot
-- keep apart two reporters that have a NATS each.
CREATE TABLE IF NOT EXISTS write_locks (
    holder   String,
    sequence UInt64,
    seen     DateTime64(3, 'UTC'),
    millis   UInt32
) ENGINE = ReplacingMergeTree(sequence)
ORDER BY holder
TTL toDateTime(seen) + INTERVAL 1 DAY
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- The time of the ledger's last entry with coverage. Such an entry has no leaves,
-- so nothing else would show that NATS has lost it.
CREATE TABLE IF NOT EXISTS last_draft (
    time DateTime64(3, 'UTC'),
    seal String
) ENGINE = ReplacingMergeTree(time)
ORDER BY tuple()
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;
