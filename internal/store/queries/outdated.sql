SELECT count() AS count
FROM resource_states FINAL
WHERE rules NOT IN ({rules:String}, '')
