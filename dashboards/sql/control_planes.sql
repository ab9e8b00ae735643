SELECT DISTINCT toString(control_plane) AS plane FROM resources ORDER BY plane
