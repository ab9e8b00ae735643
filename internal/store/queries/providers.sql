SELECT body
FROM subject_evidence FINAL
PREWHERE startsWith(subject, {prefix:String})
WHERE body != ''
