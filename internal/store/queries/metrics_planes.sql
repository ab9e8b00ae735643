SELECT DISTINCT control_plane AS body FROM coverage_spans WHERE control_plane != ''
