package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/kubetest"
)

// The steady load: so many watch events a second, of which every tenth is drift.
const (
	eventsASecond = 50
	driftEvery    = 10
)

const blocksDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bucketpublicaccessblocks.s3.aws.upbound.io}
spec:
  group: s3.aws.upbound.io
  scope: Cluster
  names: {kind: BucketPublicAccessBlock, plural: bucketpublicaccessblocks, categories: [managed]}
  versions:
  - {name: v1beta1, served: true, storage: true,
     schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

const blockManifest = `
apiVersion: s3.aws.upbound.io/v1beta1
kind: BucketPublicAccessBlock
metadata: {name: %[1]s, annotations: {crossplane.io/external-name: %[1]s}}
spec:
  forProvider: {bucket: %[1]s, region: eu-west-1, blockPublicAcls: true}
status:
  atProvider: {id: %[1]s, bucket: %[1]s, region: eu-west-1, blockPublicAcls: true}
  conditions: [{type: Ready, status: "True", reason: Available},
    {type: Synced, status: "True", reason: ReconcileSuccess}]
`

// benchLatency times drift from just before it is written to a real API server
// until the reporter lists its incident, through collector run and NATS.
func benchLatency(ctx context.Context, b *bench) error {
	drifts := b.scaled(200)
	resources := 5 * drifts
	cluster, err := kubetest.Start()
	if err != nil {
		return err
	}
	defer cluster.Stop()
	blocks := cluster.Resource(
		kubetest.Kind{Group: "s3.aws.upbound.io", Version: "v1beta1", Name: "BucketPublicAccessBlock"})
	s, err := b.serve(ctx, "data")
	if err != nil {
		return err
	}
	defer s.stop()
	if err := createFrom(ctx, cluster.Resource(kubetest.CRDs()), blocksDefinition); err != nil {
		return err
	}
	// The last one is for finding out when the collector has caught up.
	for i := range resources + 1 {
		if err := s.until(ctx, 100*time.Millisecond, func() error {
			return createFrom(ctx, blocks, fmt.Sprintf(blockManifest, blockName(i)))
		}); err != nil {
			return err
		}
	}
	collector, err := b.collect(ctx, cluster, s)
	if err != nil {
		return err
	}
	defer collector.stop()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(collector.alive, func() { stop(context.Cause(collector.alive)) })()
	if err := observeIn(ctx, blocks, blockName(resources), "blockPublicAcls", false); err != nil {
		return err
	}
	if _, err := s.awaitListed(ctx, 1); err != nil {
		return errors.Join(err, context.Cause(ctx))
	}

	var listed map[string]time.Time
	written := make([]time.Time, drifts)
	all, ctx := errgroup.WithContext(ctx)
	all.Go(func() (err error) { listed, err = s.awaitListed(ctx, 1+drifts); return err })
	tick := time.NewTicker(time.Second / eventsASecond)
	defer tick.Stop()
	for event := 0; event < drifts*driftEvery && ctx.Err() == nil; event++ {
		<-tick.C
		all.Go(func() error {
			if i := event / driftEvery; event%driftEvery == 0 {
				written[i] = time.Now()
				return observeIn(ctx, blocks, blockName(i), "blockPublicAcls", false)
			}
			return observeIn(ctx, blocks, blockName(drifts+event%(resources-drifts)), "lastSeen", event)
		})
	}
	if err := all.Wait(); err != nil {
		return err
	}
	took := make([]time.Duration, drifts)
	for i, at := range written {
		if listed[blockName(i)].IsZero() {
			return fmt.Errorf("%s has no incident, and another resource has", blockName(i))
		}
		took[i] = listed[blockName(i)].Sub(at)
	}
	work := fmt.Sprintf("From a watch event to a listed incident, at %d events a second: ", eventsASecond)
	b.report(figure{work: work + "median", got: seconds(percentile(took, 50)), aim: 1})
	b.report(figure{work: work + "99th percentile", got: seconds(percentile(took, 99)), aim: 1})
	return nil
}

func blockName(i int) string { return fmt.Sprintf("block-%04d", i) }

func createFrom(ctx context.Context, kind dynamic.ResourceInterface, manifest string) error {
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(manifest), &object.Object); err != nil {
		return err
	}
	_, err := kind.Create(ctx, &object, metav1.CreateOptions{})
	return err
}

// observeIn writes a field of atProvider, as a provider's poll does.
func observeIn(ctx context.Context, kind dynamic.ResourceInterface, name, field string, value any) error {
	patch := fmt.Appendf(nil, `{"status":{"atProvider":{%q:%v}}}`, field, value)
	_, err := kind.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "provider"})
	return err
}

// collect starts a collector of a cluster alone, and waits for its first heartbeat.
func (b *bench) collect(ctx context.Context, cluster *kubetest.Cluster, s *server) (daemon, error) {
	kubeconfig, c := filepath.Join(b.dir, "kubeconfig"), cluster.Config
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"bench": {Server: c.Host, CertificateAuthority: c.CAFile}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"bench": {Token: c.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{"bench": {Cluster: "bench", AuthInfo: "bench"}},
		CurrentContext: "bench",
	}, kubeconfig)
	if err != nil {
		return daemon{}, err
	}
	d, err := launch(ctx, b.command(ctx, "collector", "run", "--control-plane", "prod", "--data-dir", s.dataDir,
		"--kubeconfig", kubeconfig, "--no-lookup-events"))
	if err != nil {
		return daemon{}, err
	}
	err = d.until(ctx, 200*time.Millisecond, func() error {
		var report struct {
			Sources []struct{} `json:"sources"`
		}
		if err := s.get(ctx, "/api/v1/coverage", &report); err != nil || len(report.Sources) == 0 {
			return errors.Join(errors.New("the collector has not reported"), err)
		}
		return nil
	})
	if err != nil {
		d.stop()
	}
	return d, err
}

// awaitListed returns when each resource was first listed, once so many have been.
// It is one reader: one for each drift would take the processors from the service.
func (s *server) awaitListed(ctx context.Context, resources int) (map[string]time.Time, error) {
	listed := map[string]time.Time{}
	return listed, s.until(ctx, 50*time.Millisecond, func() error {
		var page struct {
			Incidents []struct {
				Resource drift.Resource `json:"resource"`
			} `json:"incidents"`
		}
		if err := s.get(ctx, "/api/v1/incidents?limit=500", &page); err != nil {
			return err
		}
		for _, in := range page.Incidents {
			if listed[in.Resource.Name].IsZero() {
				listed[in.Resource.Name] = time.Now()
			}
		}
		if len(listed) < resources {
			return fmt.Errorf("%d of %d resources have an incident", len(listed), resources)
		}
		return nil
	})
}
