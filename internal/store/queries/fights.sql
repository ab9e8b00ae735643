-- Of each fight the last round, which has its count, and the last that names an actor.
WITH rounds AS (
    SELECT any(resource_id) AS resource,
        arrayJoin([argMax(id, fight_round), argMax(id, (notEmpty(actors), fight_round))]) AS round
    FROM windows_by_end FINAL
    WHERE NOT gone AND fight != '' AND fight_since <= {until:DateTime64(3, 'UTC')}
        AND (end_latest IS NULL OR end_latest >= {from:DateTime64(3, 'UTC')})
        AND ({control_plane:String} = '' OR control_plane = {control_plane:String})
    GROUP BY fight
)
SELECT argMax(revision_log.body, revision) AS body
FROM revision_log
WHERE (resource_id, id) IN rounds
GROUP BY id
ORDER BY argMax(start_earliest, revision), id
