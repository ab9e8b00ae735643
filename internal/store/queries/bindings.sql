SELECT control_plane, revision, body
FROM cluster_bindings FINAL
