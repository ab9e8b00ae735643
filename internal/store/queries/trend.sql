{{template "matching.sql" .}},
toUnixTimestamp64Milli(start_earliest) AS began,
toUnixTimestamp64Milli(last_moment) AS ended,
{bounds:Array(Int64)} AS bounds
-- A row for each period between two bounds that has an incident, counted from 1.
SELECT toUInt64(place) AS number, sum(n) AS incidents, sum(exposed) / 1000 AS seconds
FROM (
    SELECT place, count() AS n,
        intervalLengthSumIf(greatest(began, bounds[place]), least(ended, bounds[place + 1]), severity != 'info') AS exposed
    FROM matching
    ARRAY JOIN arrayFilter(i -> began <= bounds[i + 1] AND ended >= bounds[i], range(1, length(bounds))) AS place
    GROUP BY place, resource_id
)
GROUP BY place
