package aws

import (
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// Additions returns the settings in a status that AWS gives no resource by itself, and that
// upjet neither enforces nor copies into the spec.
func (k *kind) Additions(o drift.Observation) map[catalog.Key]catalog.Value {
	settings := additionalSettings(k.Entry)
	if len(settings) == 0 {
		return nil
	}
	additions, expected := map[catalog.Key]catalog.Value{}, append(controllerRules(o), defaultGroupRules(o)...)
	for key, value := range k.State(o).Observed.Values {
		if !slices.Contains(settings, key.Setting()) || value == catalog.Unknown || slices.Contains(expected, key) {
			continue
		}
		initial, isDefault := k.initialValue(key, value)
		if !isDefault && !value.Same(initial) {
			additions[key] = initial
		}
	}
	return additions
}

// additionalSettings leaves out the kinds such as DefaultSecurityGroup, which AWS makes with content.
func additionalSettings(entry catalog.KindEntry) []string {
	if entry.Provider == catalog.Classic {
		return nil
	}
	switch entry.Kind {
	case "SecurityGroup.ec2", "NetworkACL.ec2":
		return []string{"ingress", "egress"}
	case "RouteTable.ec2":
		return []string{"routes"}
	case "Role.iam":
		return []string{"attachedPolicies", "inlinePolicies"}
	case "Bucket.s3":
		return []string{"acl", "policy"}
	case "Queue.sqs", "Topic.sns", "Key.kms", "Secret.secretsmanager":
		return []string{"policy"}
	}
	return nil
}

// initialValue returns what a new resource has for a setting, and whether a value may be
// one that AWS has set.
func (k *kind) initialValue(key catalog.Key, value catalog.Value) (initial catalog.Value, isDefault bool) {
	switch k.Entry.Kind {
	case "SecurityGroup.ec2":
		return catalog.Absent, key == "egress[all 0.0.0.0/0]" || key == "egress[all ::/0]"
	case "NetworkACL.ec2":
		// The last rules deny all that is left, of IPv4 and of IPv6.
		return catalog.Absent, strings.HasSuffix(string(key), "[32767]") || strings.HasSuffix(string(key), "[32768]")
	case "RouteTable.ec2":
		// A gateway endpoint brings its own route.
		toEndpoint := strings.HasPrefix(string(key), "routes[pl-") && strings.HasPrefix(string(value), `"vpce-`)
		return catalog.Absent, value == `"local"` || toEndpoint
	case "Bucket.s3":
		if key == "acl" {
			return catalog.Quoted("private"), value == catalog.Absent
		}
	case "Topic.sns", "Key.kms":
		// Their default policies differ by account and by age, but none lets everyone in.
		return catalog.Unknown, !allowsEveryone(value)
	}
	return catalog.Absent, false
}

func allowsEveryone(policy catalog.Value) bool {
	statements, _ := document.Parse(policy.JSON()).All("Statement")
	return slices.ContainsFunc(statements, func(s document.Node) bool {
		anyone := slices.Contains(s.Texts("Principal.AWS"), "*") || s.First("Principal") == "*"
		return anyone && s.First("Effect") == "Allow" && !s.Member("Condition").Exists()
	})
}

// defaultGroupRules returns the rule with which AWS makes a VPC's default group. No other can have its name.
func defaultGroupRules(o drift.Observation) []catalog.Key {
	if document.Parse(o.AtProvider).First("name") != defaultName {
		return nil
	}
	return []catalog.Key{"ingress[all self]"}
}

// controllerRules returns the rules of a security group that Kubernetes's load balancer
// controllers keep, as their descriptions say.
func controllerRules(o drift.Observation) (keys []catalog.Key) {
	for _, permission := range document.Parse(o.AtProvider).Member("ingress").Elements() {
		description := permission.First("description")
		if !strings.HasPrefix(description, "elbv2.k8s.aws/") && !strings.HasPrefix(description, "kubernetes.io/rule/") {
			continue
		}
		for _, rule := range rules(permission, []string{o.ExternalName}) {
			keys = append(keys, catalog.MemberKey("ingress", rule))
		}
	}
	return keys
}
