package prompt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// fieldManager must not begin with kubectl, whose fields Flux removes.
const fieldManager = "driftwindow-collector"

var errGone = errors.New("there is no such managed resource")

// A cluster makes the Answerer's requests to the API server.
type cluster struct {
	rest    *rest.RESTClient
	objects *dynamic.DynamicClient
}

func newCluster(cfg *rest.Config) (cluster, error) {
	cfg = dynamic.ConfigFor(cfg)
	cfg.UserAgent, cfg.WarningHandlerWithContext = fieldManager, rest.NoWarnings{}
	cfg.Timeout = 10 * time.Second
	cfg.QPS = -1 // the Answerer sets the pace
	client, err := rest.UnversionedRESTClientFor(cfg)
	if err != nil {
		return cluster{}, fmt.Errorf("the kubeconfig cannot be used: %w", err)
	}
	return cluster{client, dynamic.New(client)}, nil
}

// get returns the very object that a resource names, or errGone. An object of
// a kind that is not managed, such as a ProviderConfig, is as good as none.
func (c cluster) get(ctx context.Context, r drift.Resource) (object, error) {
	gv, err := schema.ParseGroupVersion(r.APIVersion)
	if err != nil {
		return object{}, errGone
	}
	var served metav1.APIResourceList
	body, err := c.rest.Get().AbsPath("apis", gv.Group, gv.Version).Do(ctx).Raw()
	if err == nil {
		err = json.Unmarshal(body, &served)
	}
	if err != nil {
		return object{}, unlessGone(err)
	}
	i := slices.IndexFunc(served.APIResources, func(kind metav1.APIResource) bool {
		return kind.Kind == r.Kind && !strings.Contains(kind.Name, "/") && slices.Contains(kind.Categories, "managed")
	})
	if i < 0 {
		return object{}, errGone
	}
	plural := served.APIResources[i].Name
	found, err := c.objects.Resource(gv.WithResource(plural)).Namespace(r.Namespace).Get(ctx, r.Name,
		metav1.GetOptions{})
	if err != nil {
		return object{}, unlessGone(err)
	}
	if string(found.GetUID()) != r.UID {
		return object{}, errGone
	}
	return object{found, plural}, nil
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return errGone
	}
	return err
}

// mayLateInitialize reports whether a reconcile could copy any of some paths into the spec.
func (c cluster) mayLateInitialize(ctx context.Context, o object, undeclared []string) (bool, error) {
	unset := o.unset(undeclared)
	if len(unset) == 0 {
		return false, nil
	}
	// A list needs no permission beyond those of the watch.
	gvk := o.GroupVersionKind()
	crds, err := c.objects.Resource(schema.GroupVersionResource{
		Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions",
	}).
		List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + o.plural + "." + gvk.Group})
	if err != nil {
		return false, err
	}
	return len(crds.Items) == 0 || slices.ContainsFunc(unset, func(path string) bool {
		return !statusOnly(&crds.Items[0], gvk.Version, path)
	}), nil
}

// annotate sets the annotation, unless the object has changed since it was read.
// In a dry run the API server checks all the same, and stores nothing.
func (c cluster) annotate(ctx context.Context, o object, value string, dryRun bool) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
		"resourceVersion": o.GetResourceVersion(), "annotations": map[string]string{Annotation: value},
	}})
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: fieldManager}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	_, err = c.objects.Resource(o.GroupVersionKind().GroupVersion().WithResource(o.plural)).Namespace(o.GetNamespace()).
		Patch(ctx, o.GetName(), types.MergePatchType, patch, options)
	return unlessGone(err)
}
