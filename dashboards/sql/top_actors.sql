{{template "selected" .}}
SELECT person AS Actor, {{template "sums"}}
FROM (
    SELECT person, {{template "sums_of_resource"}}
    FROM selected ARRAY JOIN people AS person
    GROUP BY person, resource_id
)
GROUP BY person
ORDER BY "Time exposed" DESC, Actor
LIMIT 25
