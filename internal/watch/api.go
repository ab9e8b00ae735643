package watch

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
)

// requestTimeout ends a request that is not a watch, and the opening of one that is.
const requestTimeout = 30 * time.Second

// acceptMetadata asks for a list without specs, which in CRDs are most of it.
const acceptMetadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"

// Connect finds a cluster as kubectl does, or from within its pod. Either
// argument may be empty.
func Connect(kubeconfig, context string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	rules.MigrationRules, rules.WarnIfAllMissing = nil, false
	overrides := &clientcmd.ConfigOverrides{CurrentContext: context}
	cfg, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, errors.New("no Kubernetes cluster is configured; pass --kubeconfig or --context, or set KUBECONFIG")
	case err != nil:
		return nil, unusable(err)
	}
	return cfg, nil
}

func unusable(err error) error {
	return fmt.Errorf("the kubeconfig cannot be used: %s; check --kubeconfig and --context", kube.OneLine(err))
}

// An api makes the only requests that this package needs: list and watch. It
// decodes replies itself, since a dynamic client would build a map of everything.
type api struct {
	client *rest.RESTClient
	host   string
	// coreGroups hold the controllers' own CRDs.
	coreGroups []string
}

func newAPI(cfg *rest.Config) (*api, error) {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	cfg = rest.CopyConfig(cfg)
	cfg.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	cfg.UserAgent = "driftwindow-collector"
	cfg.WarningHandlerWithContext = rest.NoWarnings{}
	cfg.Timeout = 0 // it would cut watches short
	cfg.QPS = -1    // maxLists sets the pace, and a probe must not queue behind lists
	client, err := rest.UnversionedRESTClientFor(cfg)
	if err != nil {
		return nil, unusable(err)
	}
	return &api{client: client, host: client.Get().URL().Host}, nil
}

func (a *api) get(c kube.Collection) *rest.Request {
	if c.Group == "" {
		return a.client.Get().AbsPath("api", c.Version, c.Plural)
	}
	return a.client.Get().AbsPath("apis", c.Group, c.Version, c.Plural)
}

type page struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
		Continue        string `json:"continue"`
	} `json:"metadata"`
	Items []kube.Object `json:"items"`
}

func readPage(ctx context.Context, request *rest.Request) (page, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var p page
	body, err := request.Stream(ctx)
	if err != nil {
		return p, err
	}
	defer body.Close()
	err = json.UnmarshalRead(body, &p, kube.Lenient())
	if err == nil && p.Metadata.ResourceVersion == "" {
		err = errors.New("the reply is not a Kubernetes list")
	}
	return p, err
}

// list holds one page at a time, and returns the resourceVersion to watch from.
func (a *api) list(ctx context.Context, c kube.Collection, each func(*kube.Object) error) (string, error) {
	return a.listAt(ctx, c, "", each)
}

// listAt lists a collection as it was at a resourceVersion or, without one, as it is.
func (a *api) listAt(
	ctx context.Context, c kube.Collection, version string, each func(*kube.Object) error,
) (string, error) {
	limit := "250"
	if c == kube.CRDs() {
		limit = "25" // a schema can take a megabyte
	}
	for next := ""; ; {
		request := a.get(c).Param("limit", limit).Param("continue", next)
		if version != "" && next == "" {
			request.Param("resourceVersion", version).Param("resourceVersionMatch",
				string(metav1.ResourceVersionMatchExact))
		}
		p, err := readPage(ctx, request)
		if err != nil {
			return "", err
		}
		for i := range p.Items {
			if err := each(&p.Items[i]); err != nil {
				return "", err
			}
		}
		next = p.Metadata.Continue
		if next == "" {
			return p.Metadata.ResourceVersion, nil
		}
	}
}

// listOptional is a controller.Lister.
func (a *api) listOptional(
	ctx context.Context, c kube.Collection, namespace string, each func(*kube.Object),
) (denied bool, err error) {
	path := c
	if namespace != "" {
		path.Plural = "namespaces/" + namespace + "/" + c.Plural
	}
	_, err = a.list(ctx, path, func(o *kube.Object) error {
		each(o)
		return nil
	})
	if err == nil || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return apierrors.IsForbidden(err), nil
	}
	return false, a.explain(c, err)
}

// head returns the resourceVersion that a collection has reached. It is a
// consistent read, which an API server without its etcd cannot answer.
func (a *api) head(ctx context.Context, c kube.Collection) (uint64, error) {
	p, err := a.first(ctx, c)
	return kube.ParseVersion(p.Metadata.ResourceVersion), err
}

// first returns the metadata of a collection's first object.
func (a *api) first(ctx context.Context, c kube.Collection) (page, error) {
	return readPage(ctx, a.get(c).Param("limit", "1").SetHeader("Accept", acceptMetadata))
}

func (a *api) exists(ctx context.Context, c kube.Collection, name string) (bool, error) {
	p, err := readPage(ctx, a.get(c).Param("fieldSelector", "metadata.name="+name))
	return len(p.Items) > 0, err
}

func (a *api) watch(c kube.Collection, version string, seconds int64) *rest.Request {
	return a.get(c).Param("watch", "true").Param("allowWatchBookmarks", "true").
		Param("resourceVersion", version).Param("timeoutSeconds", strconv.FormatInt(seconds, 10))
}

// permitted tries both requests that following a collection takes.
func (a *api) permitted(ctx context.Context, c kube.Collection) error {
	version, err := a.head(ctx, c)
	if err != nil {
		return err
	}
	return a.tryWatch(ctx, c, strconv.FormatUint(version, 10))
}

// tryWatch does not wait for a server that is still filling its cache.
func (a *api) tryWatch(ctx context.Context, c kube.Collection, version string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := a.watch(c, version, 1).MaxRetries(0).Stream(ctx)
	if apierrors.IsTooManyRequests(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return body.Close()
}

// explain words a failed request as one line that says what to do.
func (a *api) explain(c kube.Collection, err error) error {
	var (
		status  apierrors.APIStatus
		request *url.Error
	)
	switch {
	case apierrors.IsForbidden(err):
		return fmt.Errorf("permission to read %s is denied; grant the collector list and watch on it in a ClusterRole",
			c)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf(
			"the Kubernetes API server at %s rejects the credentials; sign in again or check --kubeconfig", a.host)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the Kubernetes API server at %s does not answer; check the cluster and the network", a.host)
	case errors.As(err, &status):
		return fmt.Errorf("the Kubernetes API server at %s does not serve %s: %s; check the cluster and its providers",
			a.host, c, kube.OneLine(err))
	case errors.As(err, &request):
		err = request.Err // without the long URL
	}
	return fmt.Errorf("cannot reach the Kubernetes API server at %s: %s; check the cluster and --kubeconfig",
		a.host, kube.OneLine(err))
}
