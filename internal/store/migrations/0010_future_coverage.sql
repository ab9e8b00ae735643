-- +goose NO TRANSACTION
-- +goose Up

-- coverage_spans, less what is retracted and what claims the future, as in drift.Evidence.InFuture.
CREATE OR REPLACE VIEW standing_spans DEFINER = CURRENT_USER SQL SECURITY DEFINER AS
SELECT *
FROM coverage_spans FINAL
WHERE (channel != 'file' OR concat(lower(hex(substring(SHA256(feed), 1, 8))), '/', toString(toUnixTimestamp64Milli(span_from)))
        NOT IN (SELECT arrayJoin(spans) FROM retraction_log))
    AND (problem != '' OR span_until - INTERVAL 15 MINUTE <= least(now64(3),
        ifNull(parseDateTime64BestEffortOrNull(JSONExtractString(body, 'origin', 'arrived'), 3), now64(3))));
