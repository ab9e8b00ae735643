SELECT DISTINCT subject, resource_id
FROM subject_readers
WHERE subject IN (SELECT key FROM subjects)
