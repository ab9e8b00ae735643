SELECT account, region, event_source, event_name, count() AS count
FROM call_matches FINAL
WHERE unmatched AND time BETWEEN {from:DateTime64(3, 'UTC')} AND {until:DateTime64(3, 'UTC')}
GROUP BY ALL
ORDER BY count DESC, account, region, event_source, event_name
