package deploy

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftwindow/driftwindow/internal/controller/crossplane"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/test/sandbox"
)

// changesOneAnnotation tries a pod's service account on a resource of a listed
// group. The provider leaves it alone, since it is paused.
func (c *cluster) changesOneAnnotation(t *testing.T, p *pod) {
	const manager = client.FieldOwner("driftwindow-collector")
	account, err := client.New(c.asAccount(t, p), client.Options{})
	expect.OK(t, err)
	bucket := func(name string) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: sandbox.Fields{
			"apiVersion": "s3.aws.upbound.io/v1beta2", "kind": "Bucket", "metadata": sandbox.Fields{"name": name},
		}}
	}
	guarded := sandbox.Bucket("guarded")
	expect.OK(t, c.Sync(t.Context(), guarded))
	expect.OK(t, c.Pause(t.Context(), guarded, true))
	const owner = `{"apiVersion":"example.com/v1","kind":"XBucket","name":"one","uid":"1"}`
	merge := func(patch string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(patch)) }
	expect.OK(t, c.Kube.Patch(t.Context(), bucket("guarded"),
		merge(`{"metadata":{"labels":{"team":"shop"},"ownerReferences":[`+owner+`]}}`)))
	patch := func(patch client.Patch) error { return account.Patch(t.Context(), bucket("guarded"), patch, manager) }
	byPolicy := func(err error) bool {
		return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "the collector may")
	}
	expect.OK(t, c.Until(t.Context(), func() error {
		if err := account.Patch(t.Context(), bucket("guarded"), merge(`{"spec":{"deletionPolicy":"Orphan"}}`),
			client.DryRunAll); !byPolicy(err) {
			return errors.Join(errors.New("the policy is not in force"), err)
		}
		return nil
	}))

	token := func(value string) string { return fmt.Sprintf(`%q:%q`, crossplane.AnnotationReconcile, value) }
	prompted := func(value string) {
		t.Helper()
		expect.OK(t, patch(merge(`{"metadata":{"annotations":{`+token(value)+`}}}`)))
		live, err := c.Live(t.Context(), guarded)
		expect.OK(t, err)
		if live.GetAnnotations()[crossplane.AnnotationReconcile] != value {
			t.Errorf("the annotations are %v, want %q among them", live.GetAnnotations(), value)
		}
	}
	prompted("first")
	prompted("2026-03-02T09:00:00.123Z/0123456789abcdef")
	expect.OK(t, c.Annotate(t.Context(), guarded, crossplane.AnnotationReconcile, "by hand"))
	prompted("after someone else")

	// Each of these comes with the annotation, as a cover.
	cover := token("cover")
	metadata := func(members string) string { return `{"metadata":{"annotations":{` + cover + `},` + members + `}}` }
	annotations := func(members string) string { return `{"metadata":{"annotations":{` + cover + `,` + members + `}}}` }
	spec := func(value string) string { return `{"metadata":{"annotations":{` + cover + `}},"spec":` + value + `}` }
	before, err := c.Live(t.Context(), guarded)
	expect.OK(t, err)
	for attempt, body := range map[string]string{
		"change the spec":      spec(`{"forProvider":{"tags":{"data":"public"}}}`),
		"add to the spec":      spec(`{"initProvider":{"region":"us-east-1"}}`),
		"remove from the spec": spec(`{"forProvider":{"tags":null}}`),
		"remove the spec":      spec(`null`),
		"change the policies":  spec(`{"managementPolicies":["Observe"]}`),
		"add a label":          metadata(`"labels":{"more":"x"}`),
		"change a label":       metadata(`"labels":{"team":"x"}`),
		"remove the labels":    metadata(`"labels":null`),
		"add a finalizer": metadata(
			`"finalizers":["finalizer.managedresource.crossplane.io","example.com/more"]`),
		"change a finalizer":    metadata(`"finalizers":["example.com/other"]`),
		"remove the finalizers": metadata(`"finalizers":null`),
		"add an owner": metadata(
			`"ownerReferences":[` + owner + `,` + strings.ReplaceAll(owner, `"1"`, `"2"`) + `]`),
		"change an owner":        metadata(`"ownerReferences":[` + strings.ReplaceAll(owner, "one", "two") + `]`),
		"remove the owners":      metadata(`"ownerReferences":null`),
		"set other metadata":     metadata(`"generateName":"x-"`),
		"clear managedFields":    metadata(`"managedFields":[{}]`),
		"add an annotation":      annotations(`"crossplane.io/poll-interval":"24h"`),
		"change an annotation":   annotations(`"crossplane.io/external-name":"another"`),
		"remove an annotation":   annotations(`"crossplane.io/paused":null`),
		"remove all annotations": `{"metadata":{"annotations":null}}`,
		"write a long value":     `{"metadata":{"annotations":{` + token(strings.Repeat("x", 65)) + `}}}`,
	} {
		if err := patch(merge(body)); !byPolicy(err) {
			t.Errorf("%s: %v", attempt, err)
		}
	}

	sharing := bucket("guarded")
	sharing.Object["spec"] = sandbox.Fields{"forProvider": guarded.ForProvider}
	for attempt, err := range map[string]error{
		"change the status": account.Status().Patch(t.Context(), bucket("guarded"),
			merge(`{"status":{"atProvider":{"arn":"x"}}}`)),
		"remove the status": account.Status().Patch(t.Context(), bucket("guarded"), merge(`{"status":null}`)),
		"use a JSON patch": patch(
			client.RawPatch(types.JSONPatchType, []byte(`[{"op":"remove","path":"/spec/forProvider/tags"}]`))),
		"rename a field manager": patch(client.RawPatch(types.JSONPatchType,
			[]byte(`[{"op":"replace","path":"/metadata/managedFields/0/manager","value":"x"}]`))),
		"co-own the spec by applying": account.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(sharing),
			manager),
	} {
		if !byPolicy(err) {
			t.Errorf("%s: %v", attempt, err)
		}
	}
	queue := &unstructured.Unstructured{Object: sandbox.Fields{
		"apiVersion": "sqs.aws.upbound.io/v1beta1", "kind": "Queue", "metadata": sandbox.Fields{"name": "any"},
	}}
	policy := &admissionv1.ValidatingAdmissionPolicy{}
	policy.Name = p.Namespace + ".driftwindow-prompt-revert"
	for attempt, err := range map[string]error{
		"patch a group that is not listed": account.Patch(t.Context(), queue,
			merge(`{"metadata":{"annotations":{`+cover+`}}}`)),
		"create by applying": account.Apply(t.Context(),
			client.ApplyConfigurationFromUnstructured(bucket("new")), manager),
		"delete": account.Delete(t.Context(), bucket("guarded")),
		"loosen the policy": account.Patch(t.Context(), policy,
			merge(`{"spec":{"failurePolicy":"Ignore"}}`)),
	} {
		if !apierrors.IsForbidden(err) {
			t.Errorf("%s: %v", attempt, err)
		}
	}
	// Outside its subresource the API server ignores a status.
	expect.OK(t, patch(merge(`{"status":{"atProvider":{"arn":"x"}}}`)))
	after, err := c.Live(t.Context(), guarded)
	expect.OK(t, err)
	if after.GetResourceVersion() != before.GetResourceVersion() {
		t.Errorf("the resource has changed from\n%+v\nto\n%+v", before, after)
	}
	// Others are not bound by the policy.
	expect.OK(t, c.Kube.Patch(t.Context(), bucket("guarded"), merge(spec(`{"deletionPolicy":"Orphan"}`))))
}
