-- An insert into revision_log can fail before its view has run. Each insert is
-- stamped later than the last, and none follows a failure without this repair.
INSERT INTO latest_revisions
SELECT * FROM revision_log
WHERE revised > (SELECT max(revised) FROM latest_revisions)
