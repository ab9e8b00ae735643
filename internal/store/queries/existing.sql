SELECT JSONExtractRaw(resource_states.body, 'resource') AS body
FROM resource_states FINAL
WHERE control_plane = {control_plane:String} AND managed_until IS NULL
