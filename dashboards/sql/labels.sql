SELECT DISTINCT arrayJoin({{template "pairs"}}) AS pair
FROM (SELECT DISTINCT labels FROM windows WHERE {{template "overlaps"}})
ORDER BY pair
