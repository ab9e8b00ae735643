-- The tables with a row for each fact merge more parts at once than is usual,
-- since each merge compresses all their rows again.

-- +goose NO TRANSACTION
-- +goose Up

ALTER TABLE evidence_log MODIFY SETTING merge_selector_base = 12;
ALTER TABLE subject_evidence MODIFY SETTING merge_selector_base = 12;
ALTER TABLE call_matches MODIFY SETTING merge_selector_base = 12;
ALTER TABLE ledger_leaves MODIFY SETTING merge_selector_base = 12;
