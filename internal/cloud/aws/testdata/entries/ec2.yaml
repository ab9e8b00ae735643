- object: ec2 securityGroup
  name: &group sg-0123456789abcdef0
  request: {groupId: *group}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet SecurityGroup.ec2: [{}], classic SecurityGroup.ec2: [{groupName: web}]}
      calls: [{CreateSecurityGroup: {groupId: null, groupName: web, response: {groupId: *group}}}, {DeleteSecurityGroup: {}}]
    - key: ingress[tcp 22 10.0.0.0/8]
      values: [true, ""]
      kinds:
        upjet SecurityGroup.ec2 status: [&inline {ingress: [{protocol: tcp, fromPort: 22, toPort: 22, cidrBlocks: [10.0.0.0/8], self: false}]}, {id: *group}]
        upjet DefaultSecurityGroup.ec2: [*inline, {ingress: [{protocol: tcp, fromPort: 22, toPort: 23, cidrBlocks: [10.0.0.0/8]}]}]
        upjet SecurityGroupRule.ec2: [{type: ingress, protocol: "6", fromPort: 22, toPort: 22, cidrBlocks: [10.0.0.0/8]}]
        upjet SecurityGroupIngressRule.ec2: [{ipProtocol: tcp, fromPort: 22, toPort: 22, cidrIpv4: 10.0.0.0/8}]
        classic SecurityGroup.ec2: [{ingress: [{ipProtocol: tcp, fromPort: 22, toPort: 22, ipRanges: [{cidrIp: 10.1.2.3/8}]}]}, {}]
        classic SecurityGroupRule.ec2: [{type: ingress, protocol: tcp, fromPort: 22, toPort: 22, cidrBlock: 10.0.0.0/8}]
      calls:
        - AuthorizeSecurityGroupIngress: &ssh {ipPermissions: {items: [{ipProtocol: tcp, fromPort: 22, toPort: 22, groups: {}, ipRanges: {items: [{cidrIp: 10.0.0.0/8}]}}]}}
        - RevokeSecurityGroupIngress: *ssh
    - key: ingress[icmp -1 self]
      values: [true, ""]
      kinds:
        upjet SecurityGroupRule.ec2: [{type: ingress, protocol: icmp, fromPort: -1, toPort: -1, self: true}]
        upjet SecurityGroupIngressRule.ec2: [{ipProtocol: icmp, referencedSecurityGroupId: 111122223333/sg-0123456789abcdef0}]
      calls:
        - AuthorizeSecurityGroupIngress: {ipPermissions: {items: [{ipProtocol: icmp, fromPort: -1, toPort: -1, groups: {items: [{groupId: *group}]}}]}}
        - RevokeSecurityGroupIngress:
            securityGroupRuleIds: {items: [{securityGroupRuleId: sgr-1}]}
            response: {revokedSecurityGroupRuleSet: {items: [{securityGroupRuleId: sgr-1, ipProtocol: icmp, fromPort: -1, toPort: -1, referencedGroupId: *group}]}}
    - key: egress[all ::/0]
      values: [true, ""]
      kinds:
        upjet SecurityGroup.ec2 status: [&out {egress: [{protocol: "-1", fromPort: 0, toPort: 0, ipv6CidrBlocks: ["::/0"]}]}, {id: *group}]
        upjet DefaultSecurityGroup.ec2: [*out]
        upjet SecurityGroupRule.ec2: [{type: egress, protocol: all, fromPort: 0, toPort: 65535, ipv6CidrBlocks: ["::/0"]}]
        classic SecurityGroup.ec2: [{egress: [{ipProtocol: "-1", ipv6Ranges: [{cidrIPv6: "::/0"}]}]}, {}]
      calls:
        - AuthorizeSecurityGroupEgress: &anywhere {ipPermissions: {items: [{ipProtocol: "-1", ipv6Ranges: {items: [{cidrIpv6: "::/0"}]}}]}}
        - RevokeSecurityGroupEgress: *anywhere
    - key: egress[udp 53 pl-1]
      values: [true, ""]
      kinds:
        upjet SecurityGroupEgressRule.ec2: [{externalName: sgr-2, ipProtocol: udp, fromPort: 53, toPort: 53, prefixListId: pl-1}]
        classic SecurityGroupRule.ec2: [{externalName: sgr-2, type: egress, protocol: udp, fromPort: 53, toPort: 53, prefixListId: pl-1}]
        classic SecurityGroup.ec2 status: [{egressRules: [{id: sgr-2, ipProtocol: udp, fromPort: 53, toPort: 53, prefixListId: pl-1}]}]
      calls:
        - ModifySecurityGroupRules: {SecurityGroupRule: {tag: 1, SecurityGroupRuleId: sgr-2, SecurityGroupRule: {IpProtocol: udp, FromPort: 53, ToPort: 53, PrefixListId: pl-1, Description: DNS}}}
        - RevokeSecurityGroupEgress: {ipPermissions: {}, securityGroupRuleIds: {items: [{securityGroupRuleId: sgr-2}]}}
          ModifySecurityGroupRules: {SecurityGroupRule: {tag: 1, SecurityGroupRuleId: sgr-2, SecurityGroupRule: {IpProtocol: udp, FromPort: 53, ToPort: 53, CidrIpv4: 0.0.0.0/0}}}
    - key: ingress[tcp 80-90 0.0.0.0/0]
      values: [true, ""]
      kinds: {classic SecurityGroup.ec2 status: [{ingressRules: [{id: sgr-3, ipProtocol: tcp, fromPort: 80, toPort: 90, cidrIpv4: 0.0.0.0/0}]}]}
      calls:
        - ModifySecurityGroupRules: {SecurityGroupRule: [{tag: 1, SecurityGroupRuleId: sgr-3, SecurityGroupRule: {IpProtocol: tcp, FromPort: 80, ToPort: 90, CidrIpv4: 0.0.0.0/0}}]}
          AuthorizeSecurityGroupIngress: {ipPermissions: {}, ipProtocol: tcp, fromPort: 80, toPort: 90, cidrIp: 0.0.0.0/0}
        - RevokeSecurityGroupIngress: {securityGroupRuleIds: {items: [sgr-3]}}

- object: ec2 networkAcl
  name: acl-1
  request: {networkAclId: acl-1}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet NetworkACL.ec2: [{}]}
      calls: [{CreateNetworkAcl: {networkAclId: null, vpcId: vpc-1, response: {networkAcl: {networkAclId: acl-1}}}}, {DeleteNetworkAcl: {}}]
    - key: ingress[100]
      values: ['"deny tcp 20-22 0.0.0.0/0"', ""]
      kinds:
        upjet NetworkACL.ec2 status: [&deny {ingress: [{ruleNo: 100, action: deny, protocol: "6", fromPort: 20, toPort: 22, icmpType: 0, cidrBlock: 0.0.0.0/0}]}, {id: acl-1}]
        upjet DefaultNetworkACL.ec2: [*deny]
        upjet NetworkACLRule.ec2: [{ruleNumber: 100, ruleAction: deny, protocol: tcp, fromPort: 20, toPort: 22, cidrBlock: 0.0.0.0/0}]
      calls:
        - CreateNetworkAclEntry: &in {ruleNumber: 100, egress: false, ruleAction: deny, aclProtocol: "6", icmpTypeCode: {}, portRange: {from: 20, to: 22}, cidrBlock: 0.0.0.0/0}
          ReplaceNetworkAclEntry: *in
        - DeleteNetworkAclEntry: {ruleNumber: 100, egress: false}
    - key: egress[100]
      values: ['"allow icmp 8/-1 ::/0"', ""]
      kinds:
        upjet NetworkACL.ec2 status: [&ping {egress: [{ruleNo: 100, action: allow, protocol: "1", fromPort: 0, toPort: 0, icmpType: 8, icmpCode: -1, cidrBlock: "", ipv6CidrBlock: "::/0"}]}]
        upjet DefaultNetworkACL.ec2: [*ping]
        upjet NetworkACLRule.ec2: [{ruleNumber: 100, egress: true, ruleAction: allow, protocol: icmp, icmpType: 8, icmpCode: -1, ipv6CidrBlock: "::/0"}]
      calls:
        - CreateNetworkAclEntry: &echo {ruleNumber: 100, egress: true, ruleAction: allow, aclProtocol: "1", icmpTypeCode: {type: 8, code: -1}, portRange: {}, ipv6CidrBlock: "::/0"}
          ReplaceNetworkAclEntry: *echo
        - DeleteNetworkAclEntry: {ruleNumber: 100, egress: true}

- object: ec2 routeTable
  name: rtb-1
  request: {routeTableId: rtb-1}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet RouteTable.ec2: [{}], classic RouteTable.ec2: [{}]}
      calls: [{CreateRouteTable: {routeTableId: null, vpcId: vpc-1, response: {routeTable: {routeTableId: rtb-1}}}}, {DeleteRouteTable: {}}]
    - key: routes[0.0.0.0/0]
      values: ['"nat-1"', ""]
      kinds:
        upjet RouteTable.ec2 status: [&routes {route: [{cidrBlock: 0.0.0.0/0, gatewayId: "", natGatewayId: nat-1}]}, {id: rtb-1}]
        upjet DefaultRouteTable.ec2: [*routes]
        upjet Route.ec2: [&nat {destinationCidrBlock: 0.0.0.0/0, natGatewayId: nat-1}]
        classic Route.ec2: [{destinationCIDRBlock: 0.0.0.0/0, natGatewayId: nat-1}]
        classic RouteTable.ec2: [{routes: [*nat]}, {}]
      calls: [{CreateRoute: *nat, ReplaceRoute: *nat}, {DeleteRoute: {destinationCidrBlock: 0.0.0.0/0}}]
    - key: routes[2001:db8::/32]
      values: ['"eigw-1"', '"igw-1"']
      kinds: {upjet Route.ec2: [{destinationIpv6CidrBlock: "2001:0DB8::/32", egressOnlyGatewayId: eigw-1}]}
      calls:
        - CreateRoute: {destinationIpv6CidrBlock: "2001:db8::/32", egressOnlyInternetGatewayId: eigw-1}
        - ReplaceRoute: {destinationIpv6CidrBlock: "2001:db8::/32", gatewayId: igw-1}

- object: ec2 vpc
  name: vpc-1
  request: {vpcId: vpc-1}
  cases:
    - key: enableDnsHostnames
      values: [true, false]
      kinds:
        upjet VPC.ec2: [{enableDnsHostnames: true}, {enableDnsHostnames: false}]
        upjet DefaultVPC.ec2: [{enableDnsHostnames: true}]
        classic VPC.ec2: [{enableDnsHostNames: true}]
      calls: [{ModifyVpcAttribute: {enableDnsHostnames: {value: true}}}, {ModifyVpcAttribute: {enableDnsHostnames: {value: false}}}]

- object: ec2 instance
  name: i-1
  cases:
    - key: httpTokens
      values: ['"required"', '"optional"']
      kinds:
        upjet Instance.ec2: [{metadataOptions: {httpTokens: required, httpEndpoint: enabled, httpPutResponseHopLimit: 1, httpProtocolIpv6: disabled, instanceMetadataTags: enabled}}]
        classic Instance.ec2: [{metadataOptions: {httpTokens: required, httpEndpoint: enabled, httpPutResponseHopLimit: 1}}]
      calls:
        - ModifyInstanceMetadataOptions:
            ModifyInstanceMetadataOptionsRequest: {InstanceId: i-1, HttpTokens: required, HttpEndpoint: enabled, HttpPutResponseHopLimit: 1, HttpProtocolIpv6: disabled, InstanceMetadataTags: enabled}
        - ModifyInstanceMetadataOptions: {ModifyInstanceMetadataOptionsRequest: {InstanceId: i-1, HttpTokens: optional}}
    - key: disableApiTermination
      values: [true, false]
      kinds: {upjet Instance.ec2: [{disableApiTermination: true}], classic Instance.ec2: [{disableAPITermination: true}]}
      calls:
        - ModifyInstanceAttribute: {instanceId: i-1, disableApiTermination: {value: true}}
        - ModifyInstanceAttribute: {instanceId: i-1, attribute: disableApiTermination, value: "false"}
    - key: securityGroups
      values: ['["sg-1","sg-2"]', '"sg-1"']
      kinds: {upjet Instance.ec2: [{vpcSecurityGroupIds: [sg-2, sg-1]}], classic Instance.ec2: [{securityGroupIds: [sg-1, sg-2]}]}
      calls:
        - ModifyInstanceAttribute: {instanceId: i-1, groupSet: {items: [{groupId: sg-1}, {groupId: sg-2}]}}
        - ModifyInstanceAttribute: {instanceId: i-1, groupSet: {items: [{groupId: sg-1}]}}
    - key: state
      values: ['"running"', '"stopped"']
      kinds: {upjet InstanceState.ec2: [{state: running}, {state: stopped}], upjet Instance.ec2 status: [{instanceState: running}]}
      calls: [{StartInstances: &both {instancesSet: {items: [{instanceId: i-0}, {instanceId: i-1}]}}}, {StopInstances: *both}]
