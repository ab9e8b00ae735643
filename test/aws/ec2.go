package aws

// A SecurityGroup is an EC2 security group.
type SecurityGroup struct {
	Name, Description string
	Ingress           []Rule
}

// A Rule lets a range of addresses reach one TCP port.
type Rule struct {
	Port int
	CIDR string
}

// SecurityGroupARN returns a security group's ARN.
func SecurityGroupARN(id string) string {
	return "arn:aws:ec2:" + Region + ":" + Account + ":security-group/" + id
}

// items wraps a list as EC2's older calls do.
func items(list ...object) object { return object{"items": list} }

// CreateSecurityGroup makes a group with no rules, and returns its ID.
func (s Session) CreateSecurityGroup(name, description string) (string, error) {
	id := "sg-" + randomHex(17)
	return id, s.cloud.groups.create(s, request{
		service: "ec2", name: "CreateSecurityGroup", target: id,
		parameters: object{"groupName": name, "groupDescription": description},
		response:   object{"_return": true, "groupId": id},
	}, SecurityGroup{Name: name, Description: description})
}

// GetSecurityGroup reads a group.
func (s Session) GetSecurityGroup(id string) (SecurityGroup, error) {
	return s.cloud.groups.get(s, request{
		service: "ec2", name: "DescribeSecurityGroups", target: id,
		parameters: object{"securityGroupIdSet": items(object{"groupId": id})},
	})
}

// DeleteSecurityGroup deletes a group.
func (s Session) DeleteSecurityGroup(id string) error {
	return s.cloud.groups.remove(s,
		request{service: "ec2", name: "DeleteSecurityGroup", target: id, parameters: object{"groupId": id}})
}

func ruleRequest(name, id string, rule Rule) request {
	return request{
		service: "ec2", name: name, target: id, response: object{"_return": true},
		parameters: object{"groupId": id, "ipPermissions": items(object{
			"ipProtocol": "tcp", "fromPort": rule.Port, "toPort": rule.Port,
			"ipRanges": items(object{"cidrIp": rule.CIDR}),
			"groups":   object{}, "ipv6Ranges": object{}, "prefixListIds": object{},
		})},
	}
}

// AuthorizeIngress adds a rule to a group.
func (s Session) AuthorizeIngress(id string, rule Rule) error {
	r := ruleRequest("AuthorizeSecurityGroupIngress", id, rule)
	r.response["securityGroupRuleSet"] = items(object{
		"securityGroupRuleId": "sgr-" + randomHex(17), "groupId": id, "isEgress": false,
		"ipProtocol": "tcp", "fromPort": rule.Port, "toPort": rule.Port, "cidrIpv4": rule.CIDR,
	})
	return s.cloud.groups.change(s, r, func(g *SecurityGroup) error { return including(&g.Ingress, rule) })
}

// RevokeIngress removes a rule from a group.
func (s Session) RevokeIngress(id string, rule Rule) error {
	r := ruleRequest("RevokeSecurityGroupIngress", id, rule)
	return s.cloud.groups.change(s, r, func(g *SecurityGroup) error { return excluding(&g.Ingress, rule) })
}
