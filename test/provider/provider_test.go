package provider_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/driftwindow/driftwindow/internal/testutil/kubetest"
	"github.com/driftwindow/driftwindow/test/aws"
	"github.com/driftwindow/driftwindow/test/provider"
)

// The sandbox is worth something only if an informer sees there what it sees of
// upjet: atProvider leaves the spec and returns, with an Event and no other sign.
func TestARevertLooksAsItDoesWithUpjet(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	log.SetLogger(logr.Discard())
	cluster, cloud := kubetest.New(t), aws.New()
	_, err := envtest.InstallCRDs(cluster.Config,
		envtest.CRDInstallOptions{CRDs: provider.CRDs(), MaxTime: time.Minute})
	must(err)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	stopped := make(chan error)
	go func() {
		stopped <- provider.Run(ctx, cluster.Config, provider.Options{Cloud: cloud, Poll: time.Second})
	}()
	defer func() {
		cancel()
		must(<-stopped)
	}()

	queues := cluster.Client.Resource(
		schema.GroupVersionResource{Group: "sqs.aws.upbound.io", Version: "v1beta1", Resource: "queues"})
	created, err := queues.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "sqs.aws.upbound.io/v1beta1", "kind": "Queue", "metadata": map[string]any{"name": "orders"},
		"spec": map[string]any{"forProvider": map[string]any{"name": "orders", "visibilityTimeoutSeconds": 60}},
	}}, metav1.CreateOptions{})
	must(err)
	updates, err := queues.Watch(ctx, metav1.ListOptions{ResourceVersion: created.GetResourceVersion()})
	must(err)
	defer updates.Stop()

	var states []string
	for update := range updates.ResultChan() {
		if update.Type == watch.Deleted {
			break
		}
		queue, ok := update.Object.(*unstructured.Unstructured)
		if !ok {
			t.Fatalf("after %v the watch failed: %v", states, update.Object)
		}
		timeout, observed, _ := unstructured.NestedInt64(queue.Object, "status", "atProvider",
			"visibilityTimeoutSeconds")
		state := fmt.Sprintf("generation %d, timeout %d", queue.GetGeneration(), timeout)
		if !observed || queue.GetDeletionTimestamp() != nil || len(states) > 0 && states[len(states)-1] == state {
			continue
		}
		states = append(states, state)
		switch len(states) {
		case 1:
			must(cloud.As(aws.CLI("oncall@example.com")).SetQueueAttributes(aws.QueueURL("orders"),
				aws.Queue{"VisibilityTimeout": "900"}))
		case 3:
			must(queues.Delete(ctx, "orders", metav1.DeleteOptions{}))
		}
	}
	if diff := cmp.Diff([]string{"generation 1, timeout 60", "generation 1, timeout 900", "generation 1, timeout 60"},
		states); diff != "" {
		t.Errorf("states (-want +got):\n%s", diff)
	}

	var calls []string
	for _, call := range cloud.Writes(aws.QueueURL("orders")) {
		calls = append(calls, call.Name)
	}
	if diff := cmp.Diff([]string{"CreateQueue", "SetQueueAttributes", "SetQueueAttributes", "DeleteQueue"},
		calls); diff != "" {
		t.Errorf("calls (-want +got):\n%s", diff)
	}

	events, err := cluster.Client.Resource(corev1.SchemeGroupVersion.WithResource("events")).Watch(ctx,
		metav1.ListOptions{
			FieldSelector: "reason=UpdatedExternalResource,involvedObject.uid=" + string(created.GetUID()),
		})
	must(err)
	defer events.Stop()
	if event := <-events.ResultChan(); event.Type != watch.Added {
		t.Error("there is no Event of the update")
	}
}
