package provider

import (
	"errors"
	"path"
	"slices"
	"strconv"

	"github.com/driftwindow/driftwindow/test/aws"
)

// immutable is the update of a kind in which every change forces a new resource.
type immutable struct{}

func (immutable) update(aws.Session, string, fields, fields) error {
	return errors.New("refuse to update the external resource: the change requires replacing it")
}

type bucket struct{}

func (bucket) definition() definition {
	return definition{
		gvk:      named("s3.aws.upbound.io", "v1beta2", "Bucket"),
		settings: properties{"region": text(), "tags": texts()},
		outputs:  properties{"arn": text(), "tagsAll": texts()},
	}
}

func (bucket) observe(s aws.Session, name string, _ fields) (fields, error) {
	b, err := s.GetBucket(name)
	found := fields{"region": aws.Region, "arn": aws.BucketARN(name)}
	if len(b.Tags) > 0 {
		found["tags"], found["tagsAll"] = b.Tags, b.Tags
	}
	return found, err
}

func (b bucket) create(s aws.Session, name string, want fields) (string, error) {
	if err := s.CreateBucket(name); err != nil || want["tags"] == nil {
		return name, err
	}
	return name, b.update(s, name, want, want)
}

func (bucket) update(s aws.Session, name string, want, _ fields) error {
	return s.PutBucketTagging(name, want.texts("tags"))
}

func (bucket) delete(s aws.Session, name string, _ fields) error { return s.DeleteBucket(name) }

type publicAccessBlock struct{}

func (publicAccessBlock) definition() definition {
	return definition{
		gvk: named("s3.aws.upbound.io", "v1beta1", "BucketPublicAccessBlock"),
		settings: properties{
			"region": text(), "bucket": text(),
			"blockPublicAcls": flag(), "blockPublicPolicy": flag(), "ignorePublicAcls": flag(),
			"restrictPublicBuckets": flag(),
		},
	}
}

func (publicAccessBlock) observe(s aws.Session, name string, _ fields) (fields, error) {
	b, err := s.GetPublicAccessBlock(name)
	return fields{
		"region": aws.Region, "bucket": name,
		"blockPublicAcls": b.BlockPublicAcls, "blockPublicPolicy": b.BlockPublicPolicy,
		"ignorePublicAcls": b.IgnorePublicAcls, "restrictPublicBuckets": b.RestrictPublicBuckets,
	}, err
}

func (p publicAccessBlock) create(s aws.Session, _ string, want fields) (string, error) {
	return want.text("bucket"), p.update(s, want.text("bucket"), want, want)
}

func (publicAccessBlock) update(s aws.Session, name string, want, _ fields) error {
	return s.PutPublicAccessBlock(name, aws.PublicAccessBlock{
		BlockPublicAcls: want.flag("blockPublicAcls"), BlockPublicPolicy: want.flag("blockPublicPolicy"),
		IgnorePublicAcls: want.flag("ignorePublicAcls"), RestrictPublicBuckets: want.flag("restrictPublicBuckets"),
	})
}

func (publicAccessBlock) delete(s aws.Session, name string, _ fields) error {
	return s.DeletePublicAccessBlock(name)
}

// A securityGroup shows its rules and, as in upjet, cannot declare them.
type securityGroup struct{ immutable }

func (securityGroup) definition() definition {
	rule := properties{"protocol": text(), "fromPort": number(), "toPort": number(), "cidrBlocks": list(text())}
	return definition{
		gvk:      named("ec2.aws.upbound.io", "v1beta1", "SecurityGroup"),
		settings: properties{"region": text(), "name": text(), "description": text()},
		outputs:  properties{"arn": text(), "ownerId": text(), "ingress": list(block(rule))},
	}
}

func (securityGroup) observe(s aws.Session, id string, _ fields) (fields, error) {
	g, err := s.GetSecurityGroup(id)
	found := fields{
		"region": aws.Region, "name": g.Name, "description": g.Description, "arn": aws.SecurityGroupARN(id),
		"ownerId": aws.Account,
	}
	var ingress []fields
	for _, rule := range g.Ingress {
		ingress = append(ingress,
			fields{"protocol": "tcp", "fromPort": rule.Port, "toPort": rule.Port, "cidrBlocks": []string{rule.CIDR}})
		found["ingress"] = ingress
	}
	return found, err
}

func (securityGroup) create(s aws.Session, _ string, want fields) (string, error) {
	return s.CreateSecurityGroup(want.text("name"), want.text("description"))
}

func (securityGroup) delete(s aws.Session, id string, _ fields) error {
	return s.DeleteSecurityGroup(id)
}

type queue struct{}

func (queue) definition() definition {
	return definition{
		gvk: named("sqs.aws.upbound.io", "v1beta1", "Queue"),
		settings: properties{
			"region": text(), "name": text(), "visibilityTimeoutSeconds": number(), "messageRetentionSeconds": number(),
		},
		outputs: properties{"arn": text(), "url": text()},
	}
}

// attributes names each field as SQS does.
func (queue) attributes() map[string]string {
	return map[string]string{
		"visibilityTimeoutSeconds": "VisibilityTimeout", "messageRetentionSeconds": "MessageRetentionPeriod",
	}
}

func (q queue) observe(s aws.Session, url string, _ fields) (fields, error) {
	attributes, err := s.GetQueue(url)
	found := fields{"region": aws.Region, "name": path.Base(url), "url": url, "arn": aws.QueueARN(path.Base(url))}
	for field, attribute := range q.attributes() {
		if err == nil {
			found[field], err = strconv.Atoi(attributes[attribute])
		}
	}
	return found, err
}

func (q queue) request(f fields) aws.Queue {
	request := aws.Queue{}
	for field, attribute := range q.attributes() {
		if f[field] != nil {
			request[attribute] = strconv.Itoa(f.number(field))
		}
	}
	return request
}

func (q queue) create(s aws.Session, _ string, want fields) (string, error) {
	return aws.QueueURL(want.text("name")), s.CreateQueue(want.text("name"), q.request(want))
}

func (q queue) update(s aws.Session, url string, _, changed fields) error {
	return s.SetQueueAttributes(url, q.request(changed))
}

func (queue) delete(s aws.Session, url string, _ fields) error { return s.DeleteQueue(url) }

type namespacedQueue struct{ queue }

func (q namespacedQueue) definition() definition {
	d := q.queue.definition()
	d.gvk.Group, d.namespaced = "sqs.aws.m.upbound.io", true
	return d
}

type role struct{}

func (role) definition() definition {
	return definition{
		gvk:      named("iam.aws.upbound.io", "v1beta1", "Role"),
		settings: properties{"assumeRolePolicy": text()},
		outputs:  properties{"arn": text(), "managedPolicyArns": list(text())},
	}
}

func (role) observe(s aws.Session, name string, _ fields) (fields, error) {
	r, err := s.GetRole(name)
	found := fields{"assumeRolePolicy": r.Trust, "arn": aws.RoleARN(name)}
	if len(r.Attached) > 0 {
		found["managedPolicyArns"] = r.Attached
	}
	return found, err
}

func (role) create(s aws.Session, name string, want fields) (string, error) {
	return name, s.CreateRole(name, want.text("assumeRolePolicy"))
}

func (role) update(s aws.Session, name string, want, _ fields) error {
	return s.UpdateAssumeRolePolicy(name, want.text("assumeRolePolicy"))
}

func (role) delete(s aws.Session, name string, _ fields) error { return s.DeleteRole(name) }

type attachment struct{ immutable }

func (attachment) definition() definition {
	return definition{
		gvk:      named("iam.aws.upbound.io", "v1beta1", "RolePolicyAttachment"),
		settings: properties{"role": text(), "policyArn": text()},
	}
}

func (attachment) observe(s aws.Session, _ string, want fields) (fields, error) {
	r, err := s.GetRole(want.text("role"))
	if err == nil && !slices.Contains(r.Attached, want.text("policyArn")) {
		err = aws.ErrNotFound
	}
	return want.clone(), err
}

func (attachment) create(s aws.Session, _ string, want fields) (string, error) {
	return want.text("role") + "/" + want.text("policyArn"), s.AttachRolePolicy(want.text("role"),
		want.text("policyArn"))
}

func (attachment) delete(s aws.Session, _ string, want fields) error {
	return s.DetachRolePolicy(want.text("role"), want.text("policyArn"))
}

// A database's external name is its resource ID, which no call uses.
type database struct{}

func (database) definition() definition {
	return definition{
		gvk: named("rds.aws.upbound.io", "v1beta3", "Instance"),
		settings: properties{
			"region": text(), "identifier": text(), "engine": text(), "instanceClass": text(),
			"publiclyAccessible": flag(), "deletionProtection": flag(),
		},
		outputs: properties{"arn": text(), "resourceId": text()},
	}
}

func (database) observe(s aws.Session, _ string, want fields) (fields, error) {
	identifier := want.text("identifier")
	d, err := s.GetDatabase(identifier)
	return fields{
		"region": aws.Region, "identifier": identifier, "arn": aws.DatabaseARN(identifier), "resourceId": d.ResourceID,
		"engine": d.Engine, "instanceClass": d.Class, "publiclyAccessible": d.PubliclyAccessible,
		"deletionProtection": d.DeletionProtection,
	}, err
}

func (database) create(s aws.Session, _ string, want fields) (string, error) {
	return s.CreateDatabase(want.text("identifier"), aws.Database{
		Engine: want.text("engine"), Class: want.text("instanceClass"),
		PubliclyAccessible: want.flag("publiclyAccessible"), DeletionProtection: want.flag("deletionProtection"),
	})
}

func (database) update(s aws.Session, _ string, want, changed fields) error {
	change := aws.DatabaseChange{Class: changed.text("instanceClass")}
	if to, ok := changed["publiclyAccessible"].(bool); ok {
		change.PubliclyAccessible = &to
	}
	if to, ok := changed["deletionProtection"].(bool); ok {
		change.DeletionProtection = &to
	}
	return s.ModifyDatabase(want.text("identifier"), change)
}

func (database) delete(s aws.Session, _ string, want fields) error {
	return s.DeleteDatabase(want.text("identifier"))
}

// A function has its environment, and so its secrets, in both spec and status.
type function struct{}

func (function) definition() definition {
	return definition{
		gvk: named("lambda.aws.upbound.io", "v1beta2", "Function"),
		settings: properties{
			"region": text(), "timeout": number(), "environment": block(properties{"variables": texts()}),
		},
		outputs: properties{"arn": text()},
	}
}

func (function) observe(s aws.Session, name string, _ fields) (fields, error) {
	f, err := s.GetFunction(name)
	found := fields{"region": aws.Region, "arn": aws.FunctionARN(name), "timeout": f.Timeout}
	if f.Environment != nil {
		found["environment"] = fields{"variables": f.Environment}
	}
	return found, err
}

func (function) request(f fields) aws.Function {
	request := aws.Function{Timeout: f.number("timeout")}
	if environment := f.block("environment"); environment != nil {
		request.Environment = environment.texts("variables")
	}
	return request
}

func (f function) create(s aws.Session, name string, want fields) (string, error) {
	return name, s.CreateFunction(name, f.request(want))
}

func (f function) update(s aws.Session, name string, _, changed fields) error {
	return s.UpdateFunctionConfiguration(name, f.request(changed))
}

func (function) delete(s aws.Session, name string, _ fields) error { return s.DeleteFunction(name) }
