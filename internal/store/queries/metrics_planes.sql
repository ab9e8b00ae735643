SELECT DISTINCT control_plane AS body FROM standing_spans WHERE control_plane != ''
