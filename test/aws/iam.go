package aws

import "net/url"

// A Role is an IAM role.
type Role struct {
	// Trust is the policy document that says who may assume it.
	Trust string
	// Attached are the ARNs of its managed policies.
	Attached []string
}

// RoleARN returns a role's ARN.
func RoleARN(name string) string { return "arn:aws:iam::" + Account + ":role/" + name }

func roleRequest(name, role string, parameters object) request {
	parameters["roleName"] = role
	return request{service: "iam", name: name, target: role, parameters: parameters}
}

// CreateRole makes a role with no policies.
func (s Session) CreateRole(name, trust string) error {
	r := roleRequest("CreateRole", name, object{"assumeRolePolicyDocument": trust})
	r.response = object{
		"role": object{"roleName": name, "arn": RoleARN(name), "assumeRolePolicyDocument": url.PathEscape(trust)},
	}
	return s.cloud.roles.create(s, r, Role{Trust: trust})
}

// GetRole reads a role.
func (s Session) GetRole(name string) (Role, error) {
	return s.cloud.roles.get(s, roleRequest("GetRole", name, object{}))
}

// DeleteRole deletes a role.
func (s Session) DeleteRole(name string) error {
	return s.cloud.roles.remove(s, roleRequest("DeleteRole", name, object{}))
}

// UpdateAssumeRolePolicy replaces a role's trust policy.
func (s Session) UpdateAssumeRolePolicy(name, trust string) error {
	return s.cloud.roles.change(s, roleRequest("UpdateAssumeRolePolicy", name, object{"policyDocument": trust}),
		func(r *Role) error {
			r.Trust = trust
			return nil
		})
}

// AttachRolePolicy attaches a managed policy.
func (s Session) AttachRolePolicy(name, policyARN string) error {
	r := roleRequest("AttachRolePolicy", name, object{"policyArn": policyARN})
	return s.cloud.roles.change(s, r, func(r *Role) error { return including(&r.Attached, policyARN) })
}

// DetachRolePolicy detaches a managed policy.
func (s Session) DetachRolePolicy(name, policyARN string) error {
	r := roleRequest("DetachRolePolicy", name, object{"policyArn": policyARN})
	return s.cloud.roles.change(s, r, func(r *Role) error { return excluding(&r.Attached, policyARN) })
}
