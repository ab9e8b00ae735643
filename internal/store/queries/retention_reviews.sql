SELECT incident AS id, body FROM review_log WHERE incident IN (SELECT key FROM ids)
