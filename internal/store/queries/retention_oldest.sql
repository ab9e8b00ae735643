SELECT minOrDefault(time) AS time FROM evidence_log
