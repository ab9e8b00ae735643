-- A filing goes by the origin in its body, so that no standing copy of the same fact goes with it.
DELETE FROM subject_evidence
WHERE authority = 0 AND JSONExtractString(body, 'origin', 'collector') = {collector:String} AND if({unnamed:Bool},
    JSONExtractString(body, 'origin', 'import') = ''
        AND parseDateTime64BestEffortOrZero(JSONExtractString(body, 'origin', 'arrived'), 3, 'UTC')
            BETWEEN {from:DateTime64(3, 'UTC')} AND {until:DateTime64(3, 'UTC')},
    concat({collector:String}, '/', JSONExtractString(body, 'origin', 'import')) = {name:String})
