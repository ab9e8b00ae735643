{{template "selected" .}}
SELECT whose AS Owner, {{template "sums"}}
FROM (
    SELECT whose, {{template "sums_of_resource"}}
    FROM selected
    GROUP BY whose, resource_id
)
GROUP BY whose
ORDER BY "Time exposed" DESC, Owner
LIMIT 25
