SELECT minOrDefault(time) AS time FROM evidence_log WHERE type != 'provider'
