{{/* Grafana shows the text as HTML, and callers choose their own names. */}}
SELECT start_earliest AS time, exposed_until AS timeEnd,
    concat('<a href="{{.reporter}}/incidents/', encodeURLComponent(id), '">',
        encodeXMLComponent({{template "label"}}), '</a>',
        encodeXMLComponent(if(empty(actors), '', concat(', changed by ', arrayStringConcat(actors, ', '))))) AS text,
    concat(severity, ',', outcome) AS tags
FROM windows
WHERE {{template "overlaps"}}
ORDER BY time DESC, id
LIMIT 1000
