package correlate_test

import (
	"fmt"
	"maps"
	"strconv"

	"github.com/driftwindow/driftwindow/internal/drift"
)

const queueURL = "https://sqs.eu-west-1.amazonaws.com/" + account + "/orders"

// values holds a number for each setting of a subject, of which the first is its
// existence. Zero is absent.
type values [6]int

const (
	exists = 0
	// unset is the value of a setting that a spec does not declare, or a call does not write.
	unset = -1
)

func noValues() values { return values{unset, unset, unset, unset, unset, unset} }

// A setting says how one of a subject's values behaves.
type setting struct {
	name string
	// initial is its value on a new resource, and in the first spec that declares it.
	initial int
	// declared means that the resource's own spec has it, and byPart that its part's does.
	declared, byPart bool
	// member means that it is only there or not.
	member bool
	// deferred means that AWS applies the provider's writes in a later maintenance window.
	deferred bool
	// automated means that a program changes it as its job.
	automated bool
}

// A subject is a kind of resource as one provider and CloudTrail spell it.
type subject struct {
	name                   string
	resource, partResource drift.Resource
	externalName, service  string
	// classic means that the provider waits for its calls, and shows no setting in its status.
	classic bool
	// recreatable means that people may delete it, since it comes back under its name.
	recreatable bool
	// slow means that AWS takes up to minutes to apply an update, for which the provider waits.
	slow     bool
	settings []setting

	// fields spells values as a spec and a status do, and partFields those of the part.
	fields, partFields func(values) object
	// outputs are what a status has besides.
	outputs object
	// calls returns the calls that write some values.
	calls func(written values, later bool) []apiCall

	// texts keeps documents that were made before, since most histories have the same.
	texts map[textKey]drift.JSON
}

type apiCall struct {
	name              string
	request, response object
}

type textKey struct {
	values
	part, status bool
}

// newSubjects returns the subjects, each as often as it is to be played. They are not safe for concurrent use.
func newSubjects() []*subject {
	upjet, classic := queueSubject(false), queueSubject(true)
	return []*subject{
		upjet, upjet, classic, classic, queueWithPolicy(), securityGroupSubject(), databaseSubject(),
		nodeGroupSubject(false), nodeGroupSubject(true),
	}
}

// text returns the spec or the status of the resource or its part.
func (s *subject) text(key textKey) drift.JSON {
	if known, ok := s.texts[key]; ok {
		return known
	}
	fields := object{}
	switch {
	case key.part:
		fields = s.partFields(key.values)
	case !key.status || !s.classic:
		fields = s.fields(key.values)
	}
	if !key.status {
		fields["region"] = region
	} else if !key.part {
		maps.Copy(fields, s.outputs)
	}
	if s.texts == nil {
		s.texts = map[textKey]drift.JSON{}
	}
	s.texts[key] = fields.json()
	return s.texts[key]
}

// with sets a field, unless its value is unset.
func (o object) with(name string, value int) object {
	if value != unset {
		o[name] = value
	}
	return o
}

// The settings of a queue.
const (
	queueTimeout = 1 + iota
	queueRetention
	queueOwner
	queueExtraTag
	queuePolicy
)

func queueSubject(classic bool) *subject {
	s := &subject{
		name: "a queue", resource: managed("sqs.aws.upbound.io/v1beta1", "Queue", "orders"),
		externalName: queueURL, service: "sqs", classic: classic, recreatable: true, calls: queueCalls,
		outputs: object{"url": queueURL, "arn": "arn:aws:sqs:" + region + ":" + account + ":orders"},
		settings: []setting{
			{name: "(exists)", initial: 1, declared: true},
			{name: "timeout", initial: 60, declared: true},
			{name: "retention", initial: 600, declared: true},
			{name: "tags[owner]", initial: 1, declared: true},
			{name: "tags[extra]", declared: true, member: true},
		},
	}
	timeout, retention := "visibilityTimeoutSeconds", "messageRetentionSeconds"
	if classic {
		s.name, s.resource.APIVersion = "a queue of the community provider", "sqs.aws.crossplane.io/v1beta1"
		timeout, retention = "visibilityTimeout", "messageRetentionPeriod"
	}
	s.fields = func(v values) object {
		fields := object{timeout: v[queueTimeout], retention: v[queueRetention], "tags": queueTags(v)}
		if len(s.settings) > queuePolicy && v[queuePolicy] != unset {
			fields["policy"] = policyText(v[queuePolicy])
		}
		return fields
	}
	return s
}

func queueWithPolicy() *subject {
	s := queueSubject(false)
	s.name, s.partResource = "a queue and its policy", managed("sqs.aws.upbound.io/v1beta1", "QueuePolicy", "orders")
	s.settings = append(s.settings, setting{name: "policy", initial: 1, byPart: true})
	s.partFields = func(v values) object { return object{"queueUrl": queueURL, "policy": policyText(v[queuePolicy])} }
	return s
}

func policyText(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(`{"Statement":[{"Sid":"s%d"}]}`, n)
}

func queueTags(v values) object {
	tags := object{}
	if v[queueOwner] > 0 {
		tags["owner"] = "team-" + strconv.Itoa(v[queueOwner])
	}
	if v[queueExtraTag] > 0 {
		tags["extra"] = "yes"
	}
	return tags
}

func queueCalls(v values, _ bool) (calls []apiCall) {
	attributes, tags := object{}, queueTags(v)
	for i, name := range map[int]string{queueTimeout: "VisibilityTimeout", queueRetention: "MessageRetentionPeriod"} {
		if v[i] != unset {
			attributes[name] = strconv.Itoa(v[i])
		}
	}
	if v[queuePolicy] != unset {
		attributes["Policy"] = policyText(v[queuePolicy])
	}
	switch v[exists] {
	case 0:
		return []apiCall{{name: "DeleteQueue", request: object{"queueUrl": queueURL}}}
	case 1:
		request := object{"queueName": "orders", "attributes": attributes, "tags": tags}
		return []apiCall{{"CreateQueue", request, object{"queueUrl": queueURL}}}
	}
	add := func(name, member string, value any) {
		calls = append(calls, apiCall{name: name, request: object{"queueUrl": queueURL, member: value}})
	}
	if len(attributes) > 0 {
		add("SetQueueAttributes", "attributes", attributes)
	}
	if v[queueExtraTag] == 0 {
		add("UntagQueue", "tagKeys", []string{"extra"})
	}
	if len(tags) > 0 {
		add("TagQueue", "tags", tags)
	}
	return calls
}

// securityGroupSubject has a rule for each of some ports. A part declares the first.
func securityGroupSubject() *subject {
	const id, world = "sg-0a1b2c3d4e5f60718", "0.0.0.0/0"
	ports := []int{1: 443, 2: 22, 3: 3389}
	rule := func(i int) object {
		return object{"protocol": "tcp", "fromPort": ports[i], "toPort": ports[i], "cidrBlocks": []string{world}}
	}
	return &subject{
		name: "a security group and a rule", externalName: id, service: "ec2",
		resource:     managed("ec2.aws.upbound.io/v1beta1", "SecurityGroup", "web"),
		partResource: managed("ec2.aws.upbound.io/v1beta1", "SecurityGroupRule", "https"),
		outputs:      object{"id": id, "ownerId": account},
		settings: []setting{
			{name: "(exists)", initial: 1, declared: true},
			{name: "port 443", initial: 1, byPart: true, member: true},
			{name: "port 22", member: true},
			{name: "port 3389", member: true},
		},
		fields: func(v values) object {
			if v[1] == unset {
				return object{}
			}
			rules := []object{}
			for i := 1; i < len(ports); i++ {
				if v[i] > 0 {
					rules = append(rules, rule(i))
				}
			}
			return object{"ingress": rules}
		},
		partFields: func(values) object {
			fields := rule(1)
			fields["securityGroupId"], fields["type"] = id, "ingress"
			return fields
		},
		calls: func(v values, _ bool) (calls []apiCall) {
			switch v[exists] {
			case 0:
				return []apiCall{{name: "DeleteSecurityGroup", request: object{"groupId": id}}}
			case 1:
				return []apiCall{{"CreateSecurityGroup", object{"groupName": "web"}, object{"groupId": id}}}
			}
			for i := 1; i < len(ports); i++ {
				if v[i] != unset {
					calls = append(calls, apiCall{
						name: []string{"RevokeSecurityGroupIngress", "AuthorizeSecurityGroupIngress"}[v[i]],
						request: object{
							"groupId": id, "ipProtocol": "tcp", "fromPort": ports[i], "toPort": ports[i],
							"cidrIp": world,
						},
					})
				}
			}
			return calls
		},
	}
}

func databaseSubject() *subject {
	const retention, storage, public = 1, 2, 3
	fields := func(v values) object {
		fields := object{}.with("backupRetentionPeriod", v[retention]).with("maxAllocatedStorage", v[storage])
		if v[public] != unset {
			fields["publiclyAccessible"] = v[public] > 0
		}
		return fields
	}
	return &subject{
		name: "a database", resource: managed("rds.aws.upbound.io/v1beta3", "Instance", "ledger"),
		externalName: "ledger", service: "rds", fields: fields,
		outputs: object{"identifier": "ledger", "arn": "arn:aws:rds:" + region + ":" + account + ":db:ledger"},
		settings: []setting{
			{name: "(exists)", initial: 1, declared: true},
			{name: "retention", initial: 7, declared: true, deferred: true},
			{name: "storage", initial: 100, declared: true},
			{name: "public", member: true},
		},
		calls: func(v values, deferred bool) []apiCall {
			call := apiCall{name: "ModifyDBInstance", request: fields(v)}
			call.request["dBInstanceIdentifier"] = "ledger"
			switch {
			case v[exists] != unset:
				call.name = []string{"DeleteDBInstance", "CreateDBInstance"}[v[exists]]
			case deferred:
				call.response = object{"pendingModifiedValues": object{"backupRetentionPeriod": v[retention]}}
			}
			return []apiCall{call}
		},
	}
}

// nodeGroupSubject has an autoscaler, whose setting the spec may declare.
func nodeGroupSubject(declaresSize bool) *subject {
	const size, limit = 1, 2
	fields := func(v values) object {
		scaling := object{}.with("desiredSize", v[size]).with("maxSize", v[limit])
		return object{"clusterName": "main", "scalingConfig": scaling}
	}
	return &subject{
		name:         fmt.Sprint("a node group whose size is declared: ", declaresSize),
		resource:     managed("eks.aws.upbound.io/v1beta2", "NodeGroup", "workers"),
		externalName: "workers", service: "eks", slow: true, fields: fields,
		outputs: object{
			"id": "main:workers", "arn": "arn:aws:eks:" + region + ":" + account + ":nodegroup/main/workers/1",
		},
		settings: []setting{
			{name: "(exists)", initial: 1, declared: true},
			{name: "size", initial: 2, declared: declaresSize, automated: true},
			{name: "limit", initial: 9, declared: true},
		},
		calls: func(v values, later bool) []apiCall {
			call := apiCall{name: "UpdateNodegroupConfig", request: fields(v)}
			call.request["nodegroupName"] = "workers"
			switch {
			case v[exists] == 0:
				call.name, call.request = "DeleteNodegroup", object{"clusterName": "main", "nodegroupName": "workers"}
			case v[exists] == 1:
				call.name = "CreateNodegroup"
			case later:
				call.response = object{"update": object{"status": "InProgress"}}
			}
			return []apiCall{call}
		},
	}
}
