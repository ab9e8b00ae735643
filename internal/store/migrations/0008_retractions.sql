-- +goose NO TRANSACTION
-- +goose Up

-- Each import's copy of a fact is kept, so that it can stand when another's is retracted.
ALTER TABLE evidence_log ADD COLUMN IF NOT EXISTS import_name LowCardinality(String), MODIFY ORDER BY (id, channel, import_name);

-- The record: the imports that were retracted. An unnamed one is all that its
-- collector imported without a name, between two times of arrival.
CREATE TABLE IF NOT EXISTS retraction_log (
    import_name   String,
    time          DateTime64(3, 'UTC'),
    collector     String,
    unnamed       Bool,
    arrived_from  DateTime64(3, 'UTC'),
    arrived_until DateTime64(3, 'UTC'),
    -- The ledger's names of its coverage.
    spans         Array(String),
    body          String CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree
ORDER BY import_name
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- evidence_log, with whether each copy is retracted.
CREATE VIEW IF NOT EXISTS evidence_copies DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT *, seniority, channel = 'file' AND if(import_name != '',
    import_name IN (SELECT import_name FROM retraction_log),
    arrayExists(r -> r.1 = collector AND arrived BETWEEN r.2 AND r.3,
        (SELECT groupArray((collector, arrived_from, arrived_until)) FROM retraction_log WHERE unnamed))
) AS retracted
FROM evidence_log;

-- coverage_spans, less what is retracted.
CREATE VIEW IF NOT EXISTS standing_spans DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT *
FROM coverage_spans FINAL
WHERE channel != 'file' OR concat(lower(hex(substring(SHA256(feed), 1, 8))), '/', toString(toUnixTimestamp64Milli(span_from)))
    NOT IN (SELECT arrayJoin(spans) FROM retraction_log);

CREATE OR REPLACE VIEW evidence DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT id, best.1 AS time, best.2 AS type, best.3 AS control_plane, best.4 AS resource_id,
    best.5 AS channel, best.6 AS collector, best.7 AS arrived, best.8 AS backfill, channels, json, best.9 AS import_name
FROM (
    SELECT id, arraySort(groupUniqArray(channel)) AS channels,
        argMax((time, type, control_plane, resource_id, channel, collector, arrived, backfill, import_name), (authority, seniority, channel, import_name)) AS best,
        argMax(body, (authority, seniority, channel, import_name)) AS json
    FROM evidence_copies
    WHERE NOT retracted
    GROUP BY id
);

CREATE OR REPLACE VIEW coverage DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT source, control_plane, kind, account, region, channel, collector, span_from, span_until, problem, lost
FROM standing_spans
WHERE NOT JSONExtractBool(body, 'coverage', 'idle');
