-- +goose NO TRANSACTION
-- +goose Up

-- So that a scrape need not read the bodies to tell which incidents are news.
ALTER TABLE revision_log ADD COLUMN IF NOT EXISTS retrospective Bool MATERIALIZED JSONExtractBool(body, 'retrospective');
