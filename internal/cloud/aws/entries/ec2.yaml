objects:
  - service: ec2
    name: securityGroup
    settings:
      ingress: {shape: rules}
      egress: {shape: rules}
    kinds:
      - kind: SecurityGroup.ec2
        provider: upjet
        status: &inlineRules
          - {setting: ingress, from: ingress}
          - {setting: egress, from: egress}
      - kind: DefaultSecurityGroup.ec2
        provider: upjet
        spec: *inlineRules
        status: *inlineRules
      - kind: SecurityGroup.ec2
        provider: classic
        names: [groupName]
        spec:
          - {setting: ingress, from: ingress, whole: true, unless: {ignoreIngress: true}}
          - {setting: egress, from: egress, whole: true, unless: {ignoreEgress: true}}
        status:
          - {setting: ingress, each: ingressRules, from: ., id: id}
          - {setting: egress, each: egressRules, from: ., id: id}
      - kind: SecurityGroupRule.ec2
        provider: upjet
        parent: securityGroupId
        fields:
          - {setting: ingress, from: ., id: securityGroupRuleId, when: {type: ingress}}
          - {setting: egress, from: ., id: securityGroupRuleId, when: {type: egress}}
      - kind: SecurityGroupRule.ec2
        provider: classic
        parent: securityGroupId
        byId: true
        spec:
          - {setting: ingress, from: ., id: externalName, when: {type: ingress}}
          - {setting: egress, from: ., id: externalName, when: {type: egress}}
      - {kind: SecurityGroupIngressRule.ec2, provider: upjet, parent: securityGroupId, byId: true, fields: [{setting: ingress, from: ., id: externalName}]}
      - {kind: SecurityGroupEgressRule.ec2, provider: upjet, parent: securityGroupId, byId: true, fields: [{setting: egress, from: ., id: externalName}]}
    calls:
      - {name: CreateSecurityGroup, target: response.groupId, creates: true}
      - {name: DeleteSecurityGroup, target: groupId|response.groupId|groupName, deletes: true}
      - name: AuthorizeSecurityGroupIngress
        target: groupId|groupName
        sets:
          - {setting: ingress, from: ipPermissions|.}
          - {setting: ingress, each: response.securityGroupRuleSet, from: ., id: securityGroupRuleId}
      - name: AuthorizeSecurityGroupEgress
        target: groupId
        sets:
          - {setting: egress, from: ipPermissions|.}
          - {setting: egress, each: response.securityGroupRuleSet, from: ., id: securityGroupRuleId}
      - name: RevokeSecurityGroupIngress
        target: groupId|groupName
        sets:
          - {setting: ingress, from: ipPermissions|., absent: true}
          - {setting: ingress, each: securityGroupRuleIds, id: securityGroupRuleId|., absent: true}
          - {setting: ingress, each: response.revokedSecurityGroupRuleSet, from: ., id: securityGroupRuleId, absent: true}
      - name: RevokeSecurityGroupEgress
        target: groupId
        sets:
          - {setting: egress, from: ipPermissions|., absent: true}
          - {setting: egress, each: securityGroupRuleIds, id: securityGroupRuleId|., absent: true}
          - {setting: egress, each: response.revokedSecurityGroupRuleSet, from: ., id: securityGroupRuleId, absent: true}
      - name: ModifySecurityGroupRules # does not say which way a rule points; a known ID does
        target: groupId
        sets:
          - {setting: ingress, each: securityGroupRule, from: securityGroupRule, id: securityGroupRuleId}

  - service: ec2
    name: networkAcl
    settings:
      ingress: {shape: map}
      egress: {shape: map}
    kinds:
      - kind: NetworkACL.ec2
        provider: upjet
        status: &inlineEntries
          - {setting: ingress, each: ingress, member: "{ruleNo}", from: ., as: networkRule}
          - {setting: egress, each: egress, member: "{ruleNo}", from: ., as: networkRule}
      - {kind: DefaultNetworkACL.ec2, provider: upjet, names: [defaultNetworkAclId], spec: *inlineEntries, status: *inlineEntries}
      - kind: NetworkACLRule.ec2
        provider: upjet
        parent: networkAclId
        fields: &entry
          - {setting: ingress, member: "{ruleNumber}", from: ., as: networkRule, when: {egress: false}}
          - {setting: egress, member: "{ruleNumber}", from: ., as: networkRule, when: {egress: true}}
    calls:
      - {name: CreateNetworkAcl, target: response.networkAcl.networkAclId, creates: true}
      - {name: DeleteNetworkAcl, target: networkAclId, deletes: true}
      - {name: CreateNetworkAclEntry, target: networkAclId, sets: *entry}
      - {name: ReplaceNetworkAclEntry, target: networkAclId, sets: *entry}
      - name: DeleteNetworkAclEntry
        target: networkAclId
        sets:
          - {setting: ingress, member: "{ruleNumber}", absent: true, when: {egress: false}}
          - {setting: egress, member: "{ruleNumber}", absent: true, when: {egress: true}}

  - service: ec2
    name: routeTable
    settings:
      routes: {shape: map}
    kinds:
      - kind: RouteTable.ec2
        provider: upjet
        status: &inlineRoutes
          - setting: routes
            each: route
            member: "{cidrBlock|ipv6CidrBlock|destinationPrefixListId:cidr}"
            from: &hop "gatewayId|natGatewayId|transitGatewayId|vpcPeeringConnectionId|vpcEndpointId|egressOnlyGatewayId|\
              egressOnlyInternetGatewayId|carrierGatewayId|localGatewayId|coreNetworkArn|odbNetworkArn|networkInterfaceId|instanceId"
      - {kind: DefaultRouteTable.ec2, provider: upjet, names: [defaultRouteTableId], spec: *inlineRoutes, status: *inlineRoutes}
      - kind: RouteTable.ec2 # its status is not read, since that also lists the routes that AWS propagates
        provider: classic
        spec:
          - {setting: routes, each: routes, member: "{destinationCidrBlock|destinationIpv6CidrBlock:cidr}", from: *hop, whole: true, unless: {ignoreRoutes: true}}
      - kind: Route.ec2
        parent: routeTableId
        fields: &route
          - {setting: routes, member: &destination "{destinationCidrBlock|destinationIpv6CidrBlock|destinationPrefixListId:cidr}", from: *hop}
    calls:
      - {name: CreateRouteTable, target: response.routeTable.routeTableId, creates: true}
      - {name: DeleteRouteTable, target: routeTableId, deletes: true}
      - {name: CreateRoute, target: routeTableId, sets: *route}
      - {name: ReplaceRoute, target: routeTableId, sets: *route}
      - {name: DeleteRoute, target: routeTableId, sets: [{setting: routes, member: *destination, absent: true}]}

  - service: ec2
    name: vpc
    settings:
      enableDnsHostnames:
      enableDnsSupport:
      enableNetworkAddressUsageMetrics:
    kinds:
      - {kind: VPC.ec2, provider: upjet}
      - {kind: DefaultVPC.ec2, provider: upjet}
      - {kind: VPC.ec2, provider: classic, spec: [{setting: enableDnsHostnames, from: enableDnsHostNames}]}
    calls:
      - {name: ModifyVpcAttribute, target: vpcId, byName: true}

  - service: ec2
    name: instance
    settings:
      disableApiStop:
      disableApiTermination:
      httpEndpoint:
      httpProtocolIpv6:
      httpPutResponseHopLimit:
      httpTokens:
      instanceMetadataTags:
      securityGroups: {automatic: true} # also set through the network interface
      state: {automatic: true}
    kinds:
      - kind: Instance.ec2
        provider: upjet
        fields:
          - &httpEndpoint {setting: httpEndpoint, from: metadataOptions.httpEndpoint}
          - &httpTokens {setting: httpTokens, from: metadataOptions.httpTokens}
          - &hopLimit {setting: httpPutResponseHopLimit, from: metadataOptions.httpPutResponseHopLimit}
          - {setting: httpProtocolIpv6, from: metadataOptions.httpProtocolIpv6}
          - {setting: instanceMetadataTags, from: metadataOptions.instanceMetadataTags}
          - {setting: securityGroups, from: vpcSecurityGroupIds}
          - {setting: state, from: instanceState}
      - kind: Instance.ec2
        provider: classic
        fields:
          - *httpEndpoint
          - *httpTokens
          - *hopLimit
          - {setting: disableApiTermination, from: disableAPITermination}
          - {setting: securityGroups, from: securityGroupIds|securityGroups.groupId}
      - {kind: InstanceState.ec2, provider: upjet, parent: instanceId, fields: [{setting: state, from: state}]}
    calls:
      - {name: ModifyInstanceMetadataOptions, target: instanceId, byName: true}
      - {name: ModifyInstanceAttribute, target: instanceId, byName: true, sets: [{setting: securityGroups, from: groupSet.groupId}]}
      - {name: StartInstances, target: instancesSet.instanceId, sets: [{setting: state, value: running}]}
      - {name: StopInstances, target: instancesSet.instanceId, sets: [{setting: state, value: stopped}]}
