- object: rds dBParameterGroup
  name: strict
  request: {dBParameterGroupName: strict}
  cases:
    - key: parameter[ssl]
      values: [1, ""]
      kinds:
        upjet ParameterGroup.rds: [{parameter: [{name: ssl, value: 1}]}, {parameter: []}]
        upjet ParameterGroup.neptune: [{parameter: [{name: ssl, value: 1}]}, {parameter: []}]
      calls:
        - ModifyDBParameterGroup: {parameters: [{parameterName: ssl, parameterValue: "1"}]}
        - ResetDBParameterGroup: {parameters: [{parameterName: ssl}]}

- object: rds dBClusterParameterGroup
  name: strict
  request: {dBClusterParameterGroupName: strict}
  cases:
    - key: parameter[ssl]
      values: [1, ""]
      kinds:
        upjet ClusterParameterGroup.rds: [{parameter: [{name: ssl, value: 1}]}, {parameter: []}]
        upjet ClusterParameterGroup.docdb: [{parameter: [{name: ssl, value: 1}]}, {parameter: []}]
        upjet ClusterParameterGroup.neptune: [{parameter: [{name: ssl, value: 1}]}, {parameter: []}]
      calls:
        - ModifyDBClusterParameterGroup: {parameters: [{parameterName: ssl, parameterValue: "1"}]}
        - ResetDBClusterParameterGroup: {parameters: [{parameterName: ssl}]}

- object: elasticache cacheParameterGroup
  name: strict
  request: {cacheParameterGroupName: strict}
  cases:
    - key: parameter[ssl]
      values: [1, ""]
      kinds:
        upjet ParameterGroup.elasticache: [{parameter: [{name: ssl, value: 1}]}, {parameter: []}]
      calls:
        - ModifyCacheParameterGroup: {parameterNameValues: [{parameterName: ssl, parameterValue: "1"}]}
        - ResetCacheParameterGroup: {parameterNameValues: [{parameterName: ssl}]}

- object: redshift parameterGroup
  name: strict
  request: {parameterGroupName: strict}
  cases:
    - key: parameter[ssl]
      values: [1, ""]
      kinds:
        upjet ParameterGroup.redshift: [{parameter: [{name: ssl, value: 1}]}, {parameter: []}]
      calls:
        - ModifyClusterParameterGroup: {parameters: [{parameterName: ssl, parameterValue: "1"}]}
        - ResetClusterParameterGroup: {parameters: [{parameterName: ssl}]}

- object: memorydb parameterGroup
  name: strict
  request: {parameterGroupName: strict}
  cases:
    - key: parameter[ssl]
      values: [1, ""]
      kinds:
        upjet ParameterGroup.memorydb: [{parameter: [{name: ssl, value: 1}]}, {parameter: []}]
      calls:
        - UpdateParameterGroup: {parameterNameValues: [{parameterName: ssl, parameterValue: "1"}]}
        - ResetParameterGroup: {parameterNames: [ssl]}

- object: ecs cluster
  name: apps
  request: {cluster: apps}
  cases:
    - key: setting[containerInsights]
      values: ['"enabled"', '"disabled"']
      kinds: {upjet Cluster.ecs: [{setting: &on [{name: containerInsights, value: enabled}]}, {setting: &off [{name: containerInsights, value: disabled}]}]}
      calls: [{UpdateCluster: {settings: *on}}, {UpdateClusterSettings: {settings: *off}}]

- object: autoscaling autoScalingGroup
  name: web
  cases:
    - key: tags[team]
      values: ['"data"', ""]
      kinds: {upjet AutoscalingGroup.autoscaling: [{tag: [{key: team, value: data, propagateAtLaunch: true}]}]}
      calls:
        - CreateOrUpdateTags: &tag {tags: [{resourceId: web, resourceType: auto-scaling-group, key: team, value: data}]}
        - DeleteTags: *tag
