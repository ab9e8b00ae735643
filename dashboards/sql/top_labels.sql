{{template "selected" .}}
SELECT pair AS Label, {{template "sums"}}
FROM (
    SELECT pair, {{template "sums_of_resource"}}
    FROM selected ARRAY JOIN {{template "pairs"}} AS pair
    GROUP BY pair, resource_id
)
GROUP BY pair
ORDER BY "Time exposed" DESC, Label
LIMIT 25
