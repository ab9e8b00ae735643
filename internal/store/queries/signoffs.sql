SELECT body FROM signoff_log FINAL
WHERE ({id:String} = '' OR id = {id:String})
    AND ({control_plane:String} = '' OR control_plane IN ({control_plane:String}, ''))
    AND (NOT {restricted:Bool} OR control_plane IN (SELECT key FROM control_planes))
    AND period_from < {until:DateTime64(3, 'UTC')} AND period_until > {from:DateTime64(3, 'UTC')}
ORDER BY time DESC
