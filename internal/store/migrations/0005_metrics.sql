-- +goose NO TRANSACTION
-- +goose Up

-- The totals behind the counters, up to a revision's time. They are kept, and not
-- summed anew, because a counter must not fall when retention removes incidents.
CREATE TABLE IF NOT EXISTS incident_totals (
    format  UInt8,
    through DateTime64(3, 'UTC'),
    body    String CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree(through)
ORDER BY format
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- This lets a scrape pass over the revisions that are counted already.
ALTER TABLE revision_log
    ADD INDEX IF NOT EXISTS by_revised revised TYPE minmax GRANULARITY 4;

-- That a quiet trail was listed says neither that a period was read nor that it was not.
CREATE OR REPLACE VIEW coverage DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT source, control_plane, kind, account, region, channel, collector, span_from, span_until, problem, lost
FROM coverage_spans FINAL
WHERE NOT JSONExtractBool(body, 'coverage', 'idle');
