-- What each resource shows about its provider, and which of the others' inferences
-- its incidents rest on. Both are in the body too; here they can be read for a
-- whole fleet without it.

-- +goose NO TRANSACTION
-- +goose Up

ALTER TABLE resource_states
    ADD COLUMN IF NOT EXISTS inferences Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS learned Nullable(DateTime64(3, 'UTC')),
    ADD COLUMN IF NOT EXISTS lookups Array(LowCardinality(String));
