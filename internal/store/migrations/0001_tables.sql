-- ClickHouse has no transactions, so every statement can be run twice.
--
-- Every table replaces rows of one key, which makes a repeated insert harmless,
-- and syncs each insert and merge, since NATS forgets what was acknowledged.
-- None is partitioned: a lookup would pay for each partition, and retention
-- must pick rows anyway, to spare open incidents. Granules are small because
-- most reads are lookups by key.

-- +goose NO TRANSACTION
-- +goose Up

-- The record: each fact once for each channel that brought it. The copy that
-- was stored first is the one that stays.
CREATE TABLE IF NOT EXISTS evidence_log (
    id            String,
    channel       LowCardinality(String),
    time          DateTime64(3, 'UTC'),
    type          LowCardinality(String),
    control_plane LowCardinality(String),
    resource_id   String,
    collector     LowCardinality(String),
    arrived       DateTime64(3, 'UTC'),
    backfill      Bool,
    authority     UInt8,
    stored        DateTime64(3, 'UTC'),
    body          String CODEC(ZSTD(1)),
    seniority     UInt64 MATERIALIZED bitNot(toUInt64(toUnixTimestamp64Milli(stored)))
) ENGINE = ReplacingMergeTree(seniority)
ORDER BY (id, channel)
SETTINGS index_granularity = 256,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- The record: every revision of every incident.
CREATE TABLE IF NOT EXISTS revision_log (
    id             String,
    revision       UInt32,
    revised        DateTime64(3, 'UTC'),
    -- The start as revision 1 had it. Unlike the start itself it never moves.
    anchor         DateTime64(3, 'UTC'),
    superseded_by  String,
    withdrawn      Bool,
    resource_id    String,
    control_plane  LowCardinality(String),
    api_version    LowCardinality(String),
    kind           LowCardinality(String),
    namespace      LowCardinality(String),
    name           String,
    service        LowCardinality(String),
    account        LowCardinality(String),
    region         LowCardinality(String),
    external_name  String,
    arn            String,
    outcome        LowCardinality(String),
    start_earliest DateTime64(3, 'UTC'),
    start_latest   DateTime64(3, 'UTC'),
    end_earliest   Nullable(DateTime64(3, 'UTC')),
    end_latest     Nullable(DateTime64(3, 'UTC')),
    attribution    LowCardinality(String),
    actors         Array(String),
    actor_arns     Array(String),
    event_names    Array(LowCardinality(String)),
    fields         Array(String),
    historical     Bool,
    body           String CODEC(ZSTD(1)),

    severity          LowCardinality(String),
    rule              LowCardinality(String),
    controls          Array(LowCardinality(String)),
    allowed_seconds   Int64,
    exception         LowCardinality(String),
    exception_expires Nullable(DateTime64(3, 'UTC')),
    substance         String,
    former_ids        Array(String),
    words             String CODEC(ZSTD(1)),
    owner             LowCardinality(String),
    -- Those of the control plane, each as key=value.
    labels            Array(LowCardinality(String))
) ENGINE = ReplacingMergeTree(revised)
ORDER BY (resource_id, id, revision)
SETTINGS index_granularity = 256,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- The latest revision of each incident, the newest anchors first. Starts stay
-- close to their anchors, so the index on them rules out most of the table.
CREATE TABLE IF NOT EXISTS latest_revisions AS revision_log
ENGINE = ReplacingMergeTree(revised)
ORDER BY (negate(toUnixTimestamp64Milli(anchor)), id)
SETTINGS index_granularity = 1024, deduplicate_merge_projection_mode = 'rebuild', lightweight_mutation_projection_mode = 'rebuild',
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

ALTER TABLE latest_revisions
    ADD INDEX IF NOT EXISTS by_start start_earliest TYPE minmax GRANULARITY 1,
    ADD INDEX IF NOT EXISTS by_end_or_open end_latest TYPE minmax GRANULARITY 1,
    ADD INDEX IF NOT EXISTS by_id id TYPE bloom_filter(0.001) GRANULARITY 1,
    ADD INDEX IF NOT EXISTS by_former_ids length(former_ids) TYPE minmax GRANULARITY 1;

-- The sum of a day's marks changes with anything that the census counts.
ALTER TABLE latest_revisions ADD COLUMN IF NOT EXISTS mark UInt64
    MATERIALIZED cityHash64(id, revised, superseded_by, withdrawn, control_plane, account, kind, controls, labels, owner);

ALTER TABLE latest_revisions ADD PROJECTION IF NOT EXISTS marks_by_day (
    SELECT intDiv(negate(toUnixTimestamp64Milli(anchor)), 86400000) AS day, sum(mark) GROUP BY day
);

-- This lets a scrape pass over the revisions that are counted already.
ALTER TABLE revision_log
    ADD INDEX IF NOT EXISTS by_revised revised TYPE minmax GRANULARITY 4;

CREATE MATERIALIZED VIEW IF NOT EXISTS latest_revisions_feed TO latest_revisions
AS SELECT * FROM revision_log;

-- Each standing incident by its end, the open ones last, so that all that overlap
-- a recent period are one range however old they are. When an end moves, a
-- tombstone under the former one hides the row there. A skipping index would
-- undo this: under FINAL it brings back all that the key has ruled out.
CREATE TABLE IF NOT EXISTS windows_by_end (
    id             String,
    end_latest     Nullable(DateTime64(3, 'UTC')),
    revised        DateTime64(3, 'UTC'),
    gone           Bool,
    start_earliest DateTime64(3, 'UTC'),
    start_latest   DateTime64(3, 'UTC'),
    outcome        LowCardinality(String),
    severity       LowCardinality(String),
    historical     Bool,
    resource_id    String,
    control_plane  LowCardinality(String),
    kind           LowCardinality(String),
    namespace      LowCardinality(String),
    name           String,
    account        LowCardinality(String),
    region         LowCardinality(String),
    external_name  String,
    arn            String,
    owner          LowCardinality(String),
    labels         Map(LowCardinality(String), LowCardinality(String)),
    actors         Array(LowCardinality(String)),
    actor_arns     Array(String),
    fields         Array(String),
    substance      String,
    former_ids     Array(String),
    changes        String CODEC(ZSTD(1)),

    allowed_seconds   Int64,
    exception_expires Nullable(DateTime64(3, 'UTC'))
) ENGINE = ReplacingMergeTree(revised)
ORDER BY (end_latest, id)
SETTINGS index_granularity = 2048, allow_nullable_key = 1,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- The record: every review, under the ID that the incident had at the time.
CREATE TABLE IF NOT EXISTS review_log (
    incident      String,
    sequence      UInt64,
    time          DateTime64(3, 'UTC'),
    control_plane LowCardinality(String),
    revision      UInt32,
    substance     String,
    verdict       LowCardinality(String),
    note          String CODEC(ZSTD(1)),
    ticket        String,
    reviewer      LowCardinality(String),
    authenticated Bool,
    body          String CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree
ORDER BY (incident, sequence)
SETTINGS index_granularity = 256,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- The preferred copy of each fact under each of its subjects, so that all that
-- bears on a resource is a few ranges. An empty body retracts a lesser copy.
CREATE TABLE IF NOT EXISTS subject_evidence (
    subject   String,
    time      DateTime64(3, 'UTC'),
    id        String,
    authority UInt8,
    body      String CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree(authority)
ORDER BY (subject, time, id)
SETTINGS index_granularity = 256,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

CREATE TABLE IF NOT EXISTS subject_readers (
    subject     String,
    resource_id String
) ENGINE = ReplacingMergeTree
ORDER BY (subject, resource_id)
SETTINGS index_granularity = 256,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- Where correlation left each resource. A snapshot can be emptied at any time.
CREATE TABLE IF NOT EXISTS resource_states (
    resource_id   String,
    updated       DateTime64(3, 'UTC'),
    control_plane LowCardinality(String),
    api_version   LowCardinality(String),
    kind          LowCardinality(String),
    namespace     LowCardinality(String),
    name          String,
    service       LowCardinality(String),
    account       LowCardinality(String),
    region        LowCardinality(String),
    external_name String,
    arn           String,
    managed_from  Nullable(DateTime64(3, 'UTC')),
    managed_until Nullable(DateTime64(3, 'UTC')),
    loop_first    Nullable(DateTime64(3, 'UTC')),
    loop_last     Nullable(DateTime64(3, 'UTC')),
    loop_updates  UInt64,
    waiting       Bool,
    rules         LowCardinality(String),
    body          String CODEC(ZSTD(1)),
    snapshot      String CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree(updated)
ORDER BY resource_id
SETTINGS index_granularity = 128,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- Coverage reports, joined into one row for each unbroken span. `feed` stands
-- for the scope, origin and problem, and a span's first moment is its name: one
-- that grows backwards is a new row.
CREATE TABLE IF NOT EXISTS coverage_spans (
    feed          String,
    span_from     DateTime64(3, 'UTC'),
    span_until    DateTime64(3, 'UTC'),
    source        LowCardinality(String),
    control_plane LowCardinality(String),
    kind          LowCardinality(String),
    account       LowCardinality(String),
    region        LowCardinality(String),
    channel       LowCardinality(String),
    collector     LowCardinality(String),
    problem       String,
    lost          Bool,
    body          String CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree(span_until)
ORDER BY (feed, span_from)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

-- Each call by its eventTime, and whether it is still about no known resource.
CREATE TABLE IF NOT EXISTS call_matches (
    time         DateTime64(3, 'UTC'),
    id           String,
    account      LowCardinality(String),
    region       LowCardinality(String),
    event_source LowCardinality(String),
    event_name   LowCardinality(String),
    unmatched    Bool,
    updated      DateTime64(3, 'UTC')
) ENGINE = ReplacingMergeTree(updated)
ORDER BY (time, id)
SETTINGS index_granularity = 1024,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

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

-- The totals behind the counters, up to a revision's time. They are kept, and not
-- summed anew, because a counter must not fall when retention removes incidents.
CREATE TABLE IF NOT EXISTS incident_totals (
    format  UInt8,
    through DateTime64(3, 'UTC'),
    body    String CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree(through)
ORDER BY format
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;
