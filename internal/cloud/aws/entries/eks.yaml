objects:
  - service: eks
    name: cluster
    settings:
      authenticationMode:
      deletionProtection:
      endpointPrivateAccess:
      endpointPublicAccess:
      logTypes: {shape: set}
      publicAccessCidrs: {automatic: true} # follows endpointPublicAccess
      securityGroups:
      subnets:
    kinds:
      - kind: Cluster.eks
        provider: upjet
        fields:
          - &authenticationMode {setting: authenticationMode, from: accessConfig.authenticationMode}
          - {setting: endpointPrivateAccess, from: vpcConfig.endpointPrivateAccess}
          - {setting: endpointPublicAccess, from: vpcConfig.endpointPublicAccess}
          - {setting: publicAccessCidrs, from: vpcConfig.publicAccessCidrs}
          - {setting: securityGroups, from: vpcConfig.securityGroupIds}
          - {setting: subnets, from: vpcConfig.subnetIds}
        spec: &logTypes [{setting: logTypes, from: enabledClusterLogTypes}]
        status: *logTypes
      - kind: Cluster.eks
        provider: classic
        fields: &configuration
          - *authenticationMode
          - {setting: endpointPrivateAccess, from: resourcesVpcConfig.endpointPrivateAccess}
          - {setting: endpointPublicAccess, from: resourcesVpcConfig.endpointPublicAccess}
          # An empty list leaves these as they are.
          - {setting: publicAccessCidrs, from: resourcesVpcConfig.publicAccessCidrs, when: {resourcesVpcConfig.publicAccessCidrs: "*"}}
          - {setting: securityGroups, from: resourcesVpcConfig.securityGroupIds, when: {resourcesVpcConfig.securityGroupIds: "*"}}
          - {setting: subnets, from: resourcesVpcConfig.subnetIds, when: {resourcesVpcConfig.subnetIds: "*"}}
          - {setting: logTypes, each: logging.clusterLogging, from: types, when: {enabled: true}}
          - {setting: logTypes, each: logging.clusterLogging, from: types, when: {enabled: false}, absent: true}
    calls:
      - {name: CreateCluster, target: name, creates: true, byName: true, sets: *configuration}
      - {name: DeleteCluster, target: name, deletes: true}
      - {name: UpdateClusterConfig, target: name, byName: true, sets: *configuration}
