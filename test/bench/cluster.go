package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/driftwindow/driftwindow/internal/kubetest"
	"github.com/driftwindow/driftwindow/test/load"
)

const (
	// usedKinds is how many kinds have resources. They are the first.
	usedKinds = 20
	// widgetDomain ends the name of every generated group.
	widgetDomain = ".bench.example.com"
)

// A widgetCluster is a real API server with generated kinds of managed resource.
type widgetCluster struct {
	*kubetest.Cluster
	api        *rest.RESTClient
	kubeconfig string
}

func startWidgetCluster(dir string) (*widgetCluster, error) {
	cluster, err := kubetest.Start()
	if err != nil {
		return nil, err
	}
	c := &widgetCluster{Cluster: cluster, kubeconfig: filepath.Join(dir, "kubeconfig")}
	cfg := dynamic.ConfigFor(c.Config)
	cfg.WarningHandlerWithContext = rest.NoWarnings{}
	if c.api, err = rest.UnversionedRESTClientFor(cfg); err == nil {
		err = clientcmd.WriteToFile(clientcmdapi.Config{
			Clusters:       map[string]*clientcmdapi.Cluster{"bench": {Server: cfg.Host, CertificateAuthority: cfg.CAFile}},
			AuthInfos:      map[string]*clientcmdapi.AuthInfo{"bench": {Token: cfg.BearerToken}},
			Contexts:       map[string]*clientcmdapi.Context{"bench": {Cluster: "bench", AuthInfo: "bench"}},
			CurrentContext: "bench",
		}, c.kubeconfig)
	}
	if err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

// widgets names a kind. As with a provider, a group has some ten of them.
func widgets(kind int) (_ schema.GroupVersionResource, name string) {
	return schema.GroupVersionResource{Group: fmt.Sprint("g", kind/10, widgetDomain), Version: "v1", Resource: fmt.Sprintf("widget%ds", kind)}, fmt.Sprint("Widget", kind)
}

func widgetPath(kind int) string {
	r, _ := widgets(kind)
	return "/apis/" + r.GroupVersion().String() + "/" + r.Resource
}

func requests(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	return group, ctx
}

func (c *widgetCluster) post(ctx context.Context, path string, object []byte) error {
	return c.api.Post().AbsPath(path).SetHeader("Content-Type", "application/json").Body(object).Do(ctx).Error()
}

// install defines the kinds from one number up to another, each with a schema of 25 kB.
func (c *widgetCluster) install(ctx context.Context, from, to int) error {
	var settings []string
	for i := range 25 {
		settings = append(settings, fmt.Sprintf(`"setting%d":{"type":"string","description":%q}`, i, strings.Repeat("What it means. ", 64)))
	}
	group, sending := requests(ctx)
	for kind := from; kind < to; kind++ {
		r, name := widgets(kind)
		group.Go(func() error {
			return c.post(sending, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", fmt.Appendf(nil,
				`{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"%[1]s.%[2]s"},"spec":{"group":"%[2]s","scope":"Cluster",`+
					`"names":{"plural":"%[1]s","kind":"%[3]s","categories":["crossplane","managed"]},"versions":[{"name":"v1","served":true,"storage":true,`+
					`"schema":{"openAPIV3Schema":{"type":"object","x-kubernetes-preserve-unknown-fields":true,"properties":{%[4]s}}}}]}}`,
				r.Resource, r.Group, name, strings.Join(settings, ",")))
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("install a kind: %w", err)
	}
	for kind := from; kind < to; kind++ {
		served := func() (struct{}, error) { return struct{}{}, c.api.Get().AbsPath(widgetPath(kind)).Do(ctx).Error() }
		if _, err := backoff.Retry(ctx, served, backoff.WithBackOff(backoff.NewConstantBackOff(200*time.Millisecond))); err != nil {
			return fmt.Errorf("wait for kind %d: %w", kind, err)
		}
	}
	return nil
}

// create makes resources of a kind, and returns their names.
func (c *widgetCluster) create(ctx context.Context, kind, n int) (names []string, _ error) {
	r, kindName := widgets(kind)
	group, ctx := requests(ctx)
	for name, manifest := range load.Manifests(r.GroupVersion().String(), kindName, n) {
		names = append(names, name)
		group.Go(func() error { return c.post(ctx, widgetPath(kind), manifest) })
	}
	return names, group.Wait()
}

// furnish installs the kinds that are used, with so many resources each. Every kind has the same names.
func (c *widgetCluster) furnish(ctx context.Context, each int) (names []string, err error) {
	err = c.install(ctx, 0, usedKinds)
	for kind := 0; kind < usedKinds && err == nil; kind++ {
		names, err = c.create(ctx, kind, each)
	}
	return names, err
}
