objects:
  - service: ec2
    name: securityGroup
    settings:
      ingress: {shape: rules}
      egress: {shape: rules}
    kinds:
      - kind: SecurityGroup.ec2
        provider: upjet
        status:
          - {setting: ingress, from: ingress}
          - {setting: egress, from: egress}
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
        parent: securityGroupId
        fields:
          - {setting: ingress, from: ., id: securityGroupRuleId, when: {type: ingress}}
          - {setting: egress, from: ., id: securityGroupRuleId, when: {type: egress}}
      - kind: SecurityGroupIngressRule.ec2
        parent: securityGroupId
        byId: true
        fields:
          - {setting: ingress, from: ., id: id}
    calls:
      - name: AuthorizeSecurityGroupIngress
        target: groupId|groupName
        sets:
          - {setting: ingress, from: ipPermissions|.}
          - {setting: ingress, each: response.securityGroupRuleSet, from: ., id: securityGroupRuleId}
      - name: RevokeSecurityGroupIngress
        target: groupId|groupName
        sets:
          - {setting: ingress, from: ipPermissions|., absent: true}
          - {setting: ingress, each: securityGroupRuleIds, id: securityGroupRuleId|., absent: true}
      - name: ModifySecurityGroupRules
        target: groupId
        sets:
          - {setting: ingress, each: securityGroupRule, from: securityGroupRule, id: securityGroupRuleId}
