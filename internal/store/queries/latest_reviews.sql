-- The last verdict and the last attestation under each ID.
SELECT body
FROM review_log
WHERE incident IN (SELECT key FROM ids)
ORDER BY incident, sequence DESC
LIMIT 1 BY incident, verdict IN ('attested', 'accepted')
