package reduce

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

// gitOpsRole returns the role of a kind of Argo CD or Flux, if it has one.
func gitOpsRole(group, kind string) drift.Role {
	switch kind + "." + group {
	case "Application.argoproj.io":
		return drift.RoleApplication
	case "Kustomization.kustomize.toolkit.fluxcd.io":
		return drift.RoleKustomization
	case "GitRepository.source.toolkit.fluxcd.io", "OCIRepository.source.toolkit.fluxcd.io",
		"Bucket.source.toolkit.fluxcd.io":
		return drift.RoleSource
	}
	return ""
}

func isGitOpsMarker(key string) bool {
	switch key {
	case "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id",
		"argocd.argoproj.io/instance", "app.kubernetes.io/instance",
		"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace",
		"helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace":
		return true
	}
	return false
}

// maxHistory is how many syncs Argo CD keeps by default.
const maxHistory = 10

// An argoSource leaves out Helm values, plugin settings and all else that may be secret.
type argoSource struct {
	Repository string `json:"repoURL"`
	Path       string `json:"path"`
	Chart      string `json:"chart"`
}

// argoSources has one shape in an Application's spec, history and sync result.
type argoSources struct {
	Source    argoSource   `json:"source"`
	Sources   []argoSource `json:"sources"`
	Revision  string       `json:"revision"`
	Revisions []string     `json:"revisions"`
}

func (s argoSources) declared() []drift.Revision {
	if len(s.Sources) == 0 && s.Source.Repository != "" {
		s.Sources, s.Revisions = []argoSource{s.Source}, []string{s.Revision}
	}
	var all []drift.Revision
	for i, source := range s.Sources {
		all = append(all,
			drift.Revision{Repository: withoutCredentials(source.Repository), Path: cmp.Or(source.Path, source.Chart)})
		if len(s.Revisions) == len(s.Sources) {
			all[i].Revision = s.Revisions[i]
		}
	}
	return all
}

// synced returns the sources, if their revisions are known.
func (s argoSources) synced() []drift.Revision {
	if all := s.declared(); slices.ContainsFunc(all, func(r drift.Revision) bool { return r.Revision != "" }) {
		return all
	}
	return nil
}

type applicationStatus struct {
	Home    string `json:"controllerNamespace"`
	History []struct {
		argoSources
		Started  kube.Timestamp `json:"deployStartedAt"`
		Finished kube.Timestamp `json:"deployedAt"`
	} `json:"history"`
	Operation *argoOperation `json:"operationState"`
	Resources []struct {
		Group     string `json:"group"`
		Kind      string `json:"kind"`
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"resources"`
}

type argoOperation struct {
	Request struct {
		Sync struct {
			DryRun bool `json:"dryRun"`
			// Manifests are those of argocd app sync --local, which are in no revision.
			Manifests []jsontext.Value `json:"manifests"`
		} `json:"sync"`
	} `json:"operation"`
	Phase    string         `json:"phase"`
	Result   argoSources    `json:"syncResult"`
	Started  kube.Timestamp `json:"startedAt"`
	Finished kube.Timestamp `json:"finishedAt"`
}

func (op argoOperation) sync() drift.Sync {
	s := drift.Sync{Started: op.Started.At}
	if len(op.Request.Sync.Manifests) == 0 {
		s.Sources = op.Result.synced()
	}
	// Between two tries an operation has finished, and is still running.
	if op.Phase != "Running" && op.Phase != "Terminating" {
		s.Finished = op.Finished.At
	}
	return s
}

func reduceApplication(o *kube.Object, a drift.Ancestor) []Ancestor {
	var (
		spec   argoSources
		status applicationStatus
	)
	if err := errors.Join(kube.DecodePart(o.Spec, &spec), kube.DecodePart(o.Status, &status)); err != nil {
		return nil
	}
	a.Guest = status.Home != "" && status.Home != a.Resource.Namespace
	inventory := a
	inventory.Role = drift.RoleInventory

	a.Declared = spec.declared()
	for _, entry := range status.History[max(len(status.History)-maxHistory, 0):] {
		a.Applied = append(a.Applied,
			drift.Sync{Sources: entry.synced(), Started: entry.Started.At, Finished: entry.Finished.At})
	}
	if op := status.Operation; op != nil && !op.Request.Sync.DryRun {
		switch last := len(a.Applied) - 1; {
		case last < 0 || !a.Applied[last].Started.Equal(op.Started.At):
			a.Attempt = new(op.sync())
		case len(op.Request.Sync.Manifests) > 0:
			a.Applied[last].Sources = nil
		}
	}
	if len(status.Resources) == 0 {
		return []Ancestor{{Ancestor: a}} // it has not been compared with Git
	}
	for _, r := range status.Resources {
		// Only a custom resource can be, or lie above, a managed one.
		if strings.Contains(r.Group, ".") && !strings.HasSuffix(r.Group, ".k8s.io") {
			inventory.Members = append(inventory.Members, drift.Member(r.Group, r.Kind, r.Namespace, r.Name))
		}
	}
	slices.Sort(inventory.Members)
	return []Ancestor{{Ancestor: a}, {Ancestor: inventory}}
}

func reduceKustomization(o *kube.Object, a drift.Ancestor) []Ancestor {
	var spec struct {
		Path   string         `json:"path"`
		Source kube.Reference `json:"sourceRef"`
	}
	var status struct {
		Applied    string           `json:"lastAppliedRevision"`
		Attempted  string           `json:"lastAttemptedRevision"`
		Conditions []kube.Condition `json:"conditions"`
	}
	if err := errors.Join(kube.DecodePart(o.Spec, &spec), kube.DecodePart(o.Status, &status)); err != nil {
		return nil
	}
	a.Declared = []drift.Revision{{Path: spec.Path}}
	a.Source = drift.Reference{
		Kind: spec.Source.Kind, Namespace: cmp.Or(spec.Source.Namespace, a.Resource.Namespace), Name: spec.Source.Name,
	}
	if status.Applied != "" {
		a.Applied = []drift.Sync{{Sources: []drift.Revision{{Path: spec.Path, Revision: status.Applied}}}}
		for _, c := range status.Conditions {
			if c.Type == "Ready" && c.Status == "True" {
				a.Applied[0].Finished = c.Since.At // at the latest
			}
		}
	}
	if status.Attempted != "" && status.Attempted != status.Applied {
		a.Attempt = &drift.Sync{Sources: []drift.Revision{{Path: spec.Path, Revision: status.Attempted}}}
	}
	return []Ancestor{{Ancestor: a}}
}

func reduceSource(o *kube.Object, a drift.Ancestor) []Ancestor {
	var spec struct {
		URL      string `json:"url"`
		Endpoint string `json:"endpoint"`
		Bucket   string `json:"bucketName"`
	}
	if err := kube.DecodePart(o.Spec, &spec); err != nil {
		return nil
	}
	repository := withoutCredentials(spec.URL)
	if spec.Bucket != "" {
		repository = withoutCredentials(spec.Endpoint) + "/" + spec.Bucket
	}
	a.Declared = []drift.Revision{{Repository: repository}}
	return []Ancestor{{Ancestor: a}}
}

// withoutCredentials drops a repository's user, password, query and fragment, and
// any key in its path. It does not parse, since git@host:path is no URL and
// passwords go unescaped.
func withoutCredentials(repository string) string {
	scheme, rest := "", repository
	if i := strings.Index(repository, "://"); i >= 0 && !strings.ContainsAny(repository[:i], ":@") {
		scheme, rest = repository[:i+3], repository[i+3:]
	}
	at, query := strings.LastIndexByte(rest, '@'), strings.IndexAny(rest, "?#")
	if query >= 0 && query < at {
		return scheme + drift.Redacted // either side may be the secret
	}
	if query >= 0 {
		rest = rest[:query]
	}
	if at >= 0 && rest[:at] != "git" {
		rest = rest[at+1:]
	}
	return redact.Plain(scheme + rest)
}
