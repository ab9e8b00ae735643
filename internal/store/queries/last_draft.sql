SELECT time, seal FROM last_draft ORDER BY time DESC LIMIT 1
