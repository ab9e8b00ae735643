-- +goose NO TRANSACTION
-- +goose Up

-- Every leaf of the ledger, for good. The last leaf of each append has the
-- checkpoint that was signed for it.
CREATE TABLE IF NOT EXISTS ledger_leaves (
    position   UInt64 CODEC(Delta, ZSTD(1)),
    leaf       String CODEC(ZSTD(1)),
    checkpoint String CODEC(ZSTD(1)),
    kind       LowCardinality(String) MATERIALIZED splitByChar(' ', leaf)[1],
    digest     String ALIAS splitByChar(' ', leaf)[3],
    subject    String ALIAS decodeURLComponent(splitByChar('/', splitByChar(' ', leaf)[4])[1])
) ENGINE = ReplacingMergeTree
ORDER BY position
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- The record: the rules and the policy, each time that they changed.
CREATE TABLE IF NOT EXISTS ruling_log (
    since DateTime64(3, 'UTC'),
    body  String CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree
ORDER BY since
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;
