SELECT max(began) AS began
FROM last_term
