SELECT body FROM incident_totals WHERE format = {format:UInt8} ORDER BY through DESC LIMIT 1
