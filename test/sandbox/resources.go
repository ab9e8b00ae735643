package sandbox

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"strconv"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource/unstructured/composed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftwindow/driftwindow/test/aws"
)

// Fields are part of a manifest.
type Fields = map[string]any

// A Resource is the manifest of a managed resource, as Git would hold it.
type Resource struct {
	APIVersion, Kind, Namespace, Name string
	ForProvider                       Fields

	claimed bool
}

// With returns the manifest with one field of forProvider set.
func (r Resource) With(field string, value any) Resource {
	r.ForProvider = maps.Clone(r.ForProvider)
	r.ForProvider[field] = value
	return r
}

func regional(apiVersion, kind, name string, forProvider Fields) Resource {
	forProvider["region"] = aws.Region
	return Resource{APIVersion: apiVersion, Kind: kind, Name: name, ForProvider: forProvider}
}

// Bucket declares a bucket with one tag.
func Bucket(name string) Resource {
	return regional("s3.aws.upbound.io/v1beta2", "Bucket", name, Fields{"tags": Fields{"data": "confidential"}})
}

// PublicAccessBlock declares that a bucket cannot be public.
func PublicAccessBlock(bucket string) Resource {
	return regional("s3.aws.upbound.io/v1beta1", "BucketPublicAccessBlock", bucket, Fields{
		"bucket": bucket, "blockPublicAcls": true, "blockPublicPolicy": true, "ignorePublicAcls": true,
		"restrictPublicBuckets": true,
	})
}

// SecurityGroup declares a group. Nothing declares its rules.
func SecurityGroup(name string) Resource {
	return regional("ec2.aws.upbound.io/v1beta1",
		"SecurityGroup", name, Fields{"name": name, "description": "managed by Crossplane"})
}

// Queue declares a queue whose visibility timeout is a minute.
func Queue(name string) Resource {
	return regional("sqs.aws.upbound.io/v1beta1", "Queue", name, Fields{"name": name, "visibilityTimeoutSeconds": 60})
}

// NamespacedQueue declares such a queue in Namespace.
func NamespacedQueue(name string) Resource {
	r := Queue(name)
	r.APIVersion, r.Namespace = "sqs.aws.m.upbound.io/v1beta1", Namespace
	return r
}

// Database declares a private PostgreSQL instance.
func Database(name string) Resource {
	return regional("rds.aws.upbound.io/v1beta3", "Instance", name, Fields{
		"identifier": name, "engine": "postgres", "instanceClass": "db.t4g.medium", "publiclyAccessible": false,
		"deletionProtection": true,
	})
}

// Function declares a Lambda function with one environment variable.
func Function(name, variable, value string) Resource {
	return regional("lambda.aws.upbound.io/v1beta2",
		"Function", name, Fields{"timeout": 30, "environment": Fields{"variables": Fields{variable: value}}})
}

// Trust returns a trust policy for one principal, such as "AWS" and "*".
func Trust(kind, principal string) string {
	return fmt.Sprintf(
		`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{%q:%q}}]}`,
		kind, principal)
}

// Role declares a role that only Lambda may assume.
func Role(name string) Resource {
	return Resource{
		APIVersion: "iam.aws.upbound.io/v1beta1", Kind: "Role", Name: name,
		ForProvider: Fields{"assumeRolePolicy": Trust("Service", "lambda.amazonaws.com")},
	}
}

// Attachment declares that a role has a managed policy.
func Attachment(name, role, policyARN string) Resource {
	return Resource{
		APIVersion: "iam.aws.upbound.io/v1beta1", Kind: "RolePolicyAttachment", Name: name,
		ForProvider: Fields{"role": role, "policyArn": policyARN},
	}
}

func (r Resource) object() *unstructured.Unstructured {
	return manifest(r.APIVersion, r.Kind, r.Namespace, r.Name, Fields{"forProvider": r.ForProvider})
}

// Sync applies manifests as Argo CD would, and waits until they are Settled. A
// resource that needs another should come in a later call, or the provider
// fails once and backs off.
func (s *Sandbox) Sync(ctx context.Context, resources ...Resource) error {
	for _, r := range resources {
		if err := s.apply(ctx, argoCD, r.object()); err != nil {
			return err
		}
	}
	return s.Settled(ctx, resources...)
}

// Pause sets or lifts the pause of a resource, as kubectl annotate would.
func (s *Sandbox) Pause(ctx context.Context, r Resource, paused bool) error {
	if err := s.Annotate(ctx, r, meta.AnnotationKeyReconciliationPaused, strconv.FormatBool(paused)); err != nil {
		return err
	}
	return s.Until(ctx, func() error {
		live, err := s.get(ctx, r)
		if err == nil && (live.GetCondition(xpv2.TypeSynced).Reason == xpv2.ReasonReconcilePaused) != paused {
			err = fmt.Errorf("the provider has not noticed that the pause of %s/%s is %t", r.Kind, r.Name, paused)
		}
		return err
	})
}

// Settled waits until resources are ready, and their atProvider is as declared.
func (s *Sandbox) Settled(ctx context.Context, resources ...Resource) error {
	return s.Until(ctx, func() error {
		for _, r := range resources {
			if err := s.settled(ctx, r); err != nil {
				return fmt.Errorf("%s/%s has not settled: %w", r.Kind, r.Name, err)
			}
		}
		return nil
	})
}

func (s *Sandbox) settled(ctx context.Context, r Resource) error {
	live, err := s.get(ctx, r)
	if err != nil {
		return err
	}
	for _, condition := range []xpv2.ConditionType{xpv2.TypeSynced, xpv2.TypeReady} {
		if c := live.GetCondition(condition); c.Status != corev1.ConditionTrue {
			return fmt.Errorf("%s is %s: %s %s", condition, c.Status, c.Reason, c.Message)
		}
	}
	for field := range r.ForProvider {
		want, _, _ := unstructured.NestedFieldNoCopy(live.Object, "spec", "forProvider", field)
		got, _, _ := unstructured.NestedFieldNoCopy(live.Object, "status", "atProvider", field)
		if !reflect.DeepEqual(want, got) {
			return fmt.Errorf("atProvider.%s is not as declared", field)
		}
	}
	return nil
}

// ExternalName returns what AWS calls a resource, such as a security group's ID.
func (s *Sandbox) ExternalName(ctx context.Context, r Resource) (string, error) {
	live, err := s.get(ctx, r)
	return meta.GetExternalName(live), err
}

func (s *Sandbox) get(ctx context.Context, r Resource) (*composed.Unstructured, error) {
	live := r.object()
	err := s.Kube.Get(ctx, client.ObjectKeyFromObject(live), live)
	return &composed.Unstructured{Unstructured: *live}, err
}
