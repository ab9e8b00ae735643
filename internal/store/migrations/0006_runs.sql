-- +goose NO TRANSACTION
-- +goose Up

-- How far the store holds each run of a collector with no message missing. It is
-- written after the evidence, and is restored with it.
CREATE TABLE IF NOT EXISTS collector_runs (
    collector LowCardinality(String),
    run       String,
    source    LowCardinality(String),
    sequence  UInt64,
    newest    DateTime64(3, 'UTC')
) ENGINE = ReplacingMergeTree(sequence)
ORDER BY (run, collector)
SETTINGS index_granularity = 128,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- The cluster that each control plane's name belongs to.
CREATE TABLE IF NOT EXISTS cluster_bindings (
    control_plane String,
    revision      UInt64,
    body          String
) ENGINE = ReplacingMergeTree(revision)
ORDER BY control_plane
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;
