package watch

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// identifyingCRDs is how many CRDs an identity names. One that remains is enough.
const identifyingCRDs = 8

// An OtherClusterError means that another cluster now answers at the server's address.
type OtherClusterError struct{ Cluster drift.Cluster }

func (e OtherClusterError) Error() string {
	return "another cluster answers at the API server's address: " + e.Cluster.String()
}

// Identify returns the cluster's identity. From then on, Run fails with an
// OtherClusterError if the cluster is replaced.
func (w *Watcher) Identify(ctx context.Context) (drift.Cluster, error) {
	cluster, err := w.api.identify(quietly(ctx))
	w.continuity.cluster = cluster
	return cluster, err
}

// With returns a Watcher for the next run on the same cluster. Only one may run at a time.
func (w *Watcher) With(controlPlane string, checkpoints Checkpoints) *Watcher {
	next := &Watcher{options: w.options, api: w.api, continuity: w.continuity}
	next.options.ControlPlane, next.options.Checkpoints = controlPlane, checkpoints
	return next
}

// Recognizes reports whether checkpoints may be of this cluster: they name no
// resource, or one that it has.
func (w *Watcher) Recognizes(ctx context.Context, checkpoints Checkpoints) (bool, error) {
	remembered, err := (&resourceIndex{checkpoints: checkpoints, controlPlane: w.options.ControlPlane}).load(ctx)
	if err != nil || len(remembered) == 0 {
		return true, err
	}
	uids := map[string]bool{}
	for _, resources := range remembered {
		for _, each := range resources {
			uids[each.Resource.UID] = true
		}
	}
	survey, err := w.Survey(ctx)
	return slices.ContainsFunc(survey.Observations, func(o drift.Observation) bool { return uids[o.Resource.UID] }), err
}

func (a *api) identify(ctx context.Context) (drift.Cluster, error) {
	namespace, err := a.systemNamespace(ctx)
	if err != nil {
		return drift.Cluster{}, a.explain(kube.Collection{Version: "v1", Plural: "namespaces"}, err)
	}
	crds, err := readPage(ctx, a.get(kube.CRDs()).SetHeader("Accept", acceptMetadata))
	if err != nil {
		return drift.Cluster{}, a.explain(kube.CRDs(), err)
	}
	return drift.Cluster{Namespace: namespace, CRDs: longestLived(crds.Items, a.coreGroups), Server: a.host}, nil
}

// systemNamespace returns the UID of kube-system, or nothing if it may not be read.
func (a *api) systemNamespace(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	result := a.client.Get().AbsPath("api/v1/namespaces/kube-system").Do(ctx)
	if err := result.Error(); apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return "", nil
	}
	text, err := result.Raw()
	if err != nil {
		return "", err
	}
	var namespace kube.Object
	err = json.Unmarshal(text, &namespace, kube.Lenient())
	return namespace.Metadata.UID, err
}

// longestLived returns the UIDs of the CRDs that are least likely to be replaced:
// the controllers' own, and then the oldest.
func longestLived(crds []kube.Object, coreGroups []string) []string {
	rank := func(crd kube.Object) int {
		if _, group, _ := strings.Cut(crd.Metadata.Name, "."); slices.Contains(coreGroups, group) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(crds, func(a, b kube.Object) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Metadata.Created.At.Compare(b.Metadata.Created.At))
	})
	var uids []string
	for _, crd := range crds[:min(len(crds), identifyingCRDs)] {
		uids = append(uids, crd.Metadata.UID)
	}
	return uids
}
