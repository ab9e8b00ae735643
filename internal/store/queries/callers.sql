SELECT DISTINCT
    JSONExtractString(body, 'call', 'actor', 'name') AS name,
    JSONExtractString(body, 'call', 'actor', 'arn') AS arn
FROM evidence_log
PREWHERE type = 'call' AND time >= {from:DateTime64(3, 'UTC')} AND time <= {until:DateTime64(3, 'UTC')}
WHERE has({sources:Array(String)}, JSONExtractString(body, 'call', 'eventSource'))
    AND ({account:String} = '' OR JSONExtractString(body, 'call', 'account') IN ({account:String}, ''))
