# Lists of names and values, of which a call names only those that it changes.
objects:
  - service: rds
    name: dBParameterGroup
    settings: &settings {parameter: {shape: map}}
    kinds:
      - {kind: ParameterGroup.rds, provider: upjet, fields: &parameters [{setting: parameter, each: parameter, member: "{name}", from: value}]}
      - {kind: ParameterGroup.neptune, provider: upjet, fields: *parameters}
    calls:
      - {name: ModifyDBParameterGroup, target: dBParameterGroupName, sets: &modify [{setting: parameter, each: parameters|parameterNameValues, member: "{parameterName}", from: parameterValue}]}
      - name: ResetDBParameterGroup
        target: dBParameterGroupName
        sets: &reset
          - {setting: parameter, each: parameters|parameterNameValues|parameterNames, member: "{parameterName|.}", absent: true}
          - {setting: parameter, absent: true, when: {resetAllParameters|allParameters: true}}
  - service: rds
    name: dBClusterParameterGroup
    settings: *settings
    kinds:
      - {kind: ClusterParameterGroup.rds, provider: upjet, fields: *parameters}
      - {kind: ClusterParameterGroup.docdb, provider: upjet, fields: *parameters}
      - {kind: ClusterParameterGroup.neptune, provider: upjet, fields: *parameters}
    calls:
      - {name: ModifyDBClusterParameterGroup, target: dBClusterParameterGroupName, sets: *modify}
      - {name: ResetDBClusterParameterGroup, target: dBClusterParameterGroupName, sets: *reset}
  - service: elasticache
    name: cacheParameterGroup
    settings: *settings
    kinds:
      - {kind: ParameterGroup.elasticache, provider: upjet, fields: *parameters}
    calls:
      - {name: ModifyCacheParameterGroup, target: cacheParameterGroupName, sets: *modify}
      - {name: ResetCacheParameterGroup, target: cacheParameterGroupName, sets: *reset}
  - service: redshift
    name: parameterGroup
    settings: *settings
    kinds:
      - {kind: ParameterGroup.redshift, provider: upjet, fields: *parameters}
    calls:
      - {name: ModifyClusterParameterGroup, target: parameterGroupName, sets: *modify}
      - {name: ResetClusterParameterGroup, target: parameterGroupName, sets: *reset}
  - service: memorydb
    name: parameterGroup
    settings: *settings
    kinds:
      - {kind: ParameterGroup.memorydb, provider: upjet, fields: *parameters}
    calls:
      - {name: UpdateParameterGroup, target: parameterGroupName, sets: *modify}
      - {name: ResetParameterGroup, target: parameterGroupName, sets: *reset}
  - service: ecs
    name: cluster
    settings: {setting: {shape: map}}
    kinds:
      - {kind: Cluster.ecs, provider: upjet, fields: [{setting: setting, each: setting, member: "{name}", from: value}]}
    calls:
      - {name: UpdateClusterSettings, target: cluster, sets: &cluster [{setting: setting, each: settings, member: "{name}", from: value}]}
      - {name: UpdateCluster, target: cluster, byName: true, sets: *cluster}
