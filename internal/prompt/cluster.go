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

	"github.com/driftwindow/driftwindow/internal/controller"
	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// fieldManager must not begin with kubectl, whose fields Flux removes.
const fieldManager = "driftwindow-collector"

var errGone = errors.New("there is no such managed resource")

// A cluster makes the Answerer's requests to the API server.
type cluster struct {
	rest        *rest.RESTClient
	objects     *dynamic.DynamicClient
	controllers controller.Set
}

func newCluster(cfg *rest.Config, controllers controller.Set) (cluster, error) {
	cfg = dynamic.ConfigFor(cfg)
	cfg.UserAgent, cfg.WarningHandlerWithContext = fieldManager, rest.NoWarnings{}
	cfg.Timeout = 10 * time.Second
	cfg.QPS = -1 // the Answerer sets the pace
	client, err := rest.UnversionedRESTClientFor(cfg)
	if err != nil {
		return cluster{}, fmt.Errorf("the kubeconfig cannot be used: %w", err)
	}
	return cluster{client, dynamic.New(client), controllers}, nil
}

// get returns the very object that a resource names, or errGone.
func (c cluster) get(ctx context.Context, r drift.Resource) (object, error) {
	adapter := c.controllers.For(r)
	kind, err := c.managedKind(ctx, r, adapter)
	if err != nil {
		return object{}, err
	}
	var found kube.Object
	request := c.rest.Get().AbsPath("apis", kind.Group, kind.Version).
		NamespaceIfScoped(r.Namespace, r.Namespace != "").Resource(kind.Plural).Name(r.Name)
	if err := read(ctx, request, &found); err != nil {
		return object{}, err
	}
	if found.Metadata.UID != r.UID {
		return object{}, errGone
	}
	resource, err := adapter.ReadResource(&found)
	return object{
		Metadata: found.Metadata, Resource: resource, kind: kind, status: adapter.Status(resource.Observation),
		annotation: adapter.Product().PromptAnnotation,
	}, err
}

// managedKind looks up a resource's kind. One that is not managed, such as ProviderConfig,
// is as good as none.
func (c cluster) managedKind(ctx context.Context, r drift.Resource, of controller.Reader) (kube.Collection, error) {
	gv, err := schema.ParseGroupVersion(r.APIVersion)
	if err != nil {
		return kube.Collection{}, errGone
	}
	var served metav1.APIResourceList
	if err := read(ctx, c.rest.Get().AbsPath("apis", gv.Group, gv.Version), &served); err != nil {
		return kube.Collection{}, err
	}
	for _, each := range served.APIResources {
		kind := kube.Collection{Group: gv.Group, Version: gv.Version, Plural: each.Name, Kind: each.Kind}
		isNamed := each.Kind == r.Kind && !strings.Contains(each.Name, "/")
		if isNamed && of.ClassifyKind(kube.Definition{Collection: kind, Categories: each.Categories}).Managed {
			return kind, nil
		}
	}
	return kube.Collection{}, errGone
}

func read(ctx context.Context, request *rest.Request, into any) error {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return unlessGone(err)
	}
	body, _ := result.Raw() // its error is the one above
	return kube.DecodePart(body, into)
}

func (c cluster) collection(kind kube.Collection) dynamic.NamespaceableResourceInterface {
	version := schema.GroupVersion{Group: kind.Group, Version: kind.Version}
	return c.objects.Resource(version.WithResource(kind.Plural))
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
	crds, err := c.collection(kube.CRDs()).
		List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + o.kind.String()})
	if err != nil {
		return false, err
	}
	return len(crds.Items) == 0 || slices.ContainsFunc(unset, func(path string) bool {
		return !o.statusOnly(&crds.Items[0], path)
	}), nil
}

// annotate sets the annotation, unless the object has changed since it was read.
// In a dry run the API server checks all the same, and stores nothing.
func (c cluster) annotate(ctx context.Context, o object, value string, dryRun bool) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
		"resourceVersion": o.ResourceVersion, "annotations": map[string]string{o.annotation: value},
	}})
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: fieldManager}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	_, err = c.collection(o.kind).Namespace(o.Namespace).Patch(ctx, o.Name, types.MergePatchType, patch, options)
	return unlessGone(err)
}
