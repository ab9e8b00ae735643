SELECT body FROM retraction_log FINAL ORDER BY time
