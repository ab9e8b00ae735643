package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/test/sandbox"
)

const (
	team           = "argocd:" + sandbox.Application
	firstCommit    = "4be1c07"
	adoptingCommit = "91d3a2f"
)

func commit(revision string) []drift.Revision {
	return []drift.Revision{{Repository: sandbox.Repository, Path: sandbox.Path, Revision: revision}}
}

// owned has a commit adopt the drift of one resource, and returns that incident and
// the reverted one of a claimed resource, once it has checked their owners.
func (w *world) owned(t *testing.T, claimed, drifted sandbox.Resource) []drift.Incident {
	t.Helper()
	expect.OK(t, w.Commit(t.Context(), adoptingCommit, func() error {
		w.awaitIncident(t, drifted, func(in drift.Incident) bool { return in.Outcome == drift.Adopted })
		return nil
	}, drifted.With("publiclyAccessible", true)))
	adopted := w.awaitIncident(t, drifted, func(in drift.Incident) bool { return in.Owner.AdoptedBy != nil })
	reverted := w.awaitIncident(t, claimed, func(in drift.Incident) bool { return in.Outcome == drift.Reverted })

	const platform = "platform.example.com/v1"
	application := drift.Reference{
		APIVersion: "argoproj.io/v1alpha1", Kind: "Application", Namespace: sandbox.Namespace,
		Name: sandbox.Application,
	}
	want := []drift.Owner{{
		Name: team, Deployer: application, Sources: commit(firstCommit), AdoptedBy: commit(adoptingCommit),
	}, {
		Name: team, Deployer: application, Sources: commit(firstCommit),
		Composite: drift.Reference{APIVersion: platform, Kind: "XStore", Name: claimed.Name + "-x7k2p"},
		Claim: drift.Reference{
			APIVersion: platform, Kind: "Store", Namespace: sandbox.Namespace, Name: claimed.Name,
		},
	}}
	if diff := cmp.Diff(want, []drift.Owner{adopted.Owner, reverted.Owner}); diff != "" {
		t.Errorf("owners (-want +got):\n%s", diff)
	}
	if listed := w.run(t, "incidents", "--owner", team); !strings.Contains(listed, adopted.ID) ||
		!strings.Contains(listed, "2 incidents") {
		t.Errorf("the team's list is:\n%s", listed)
	}
	return []drift.Incident{adopted, reverted}
}

// verifies checks that a bundle's evidence gives its incidents again, owners and prompts included.
func (w *world) verifies(t *testing.T) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "bundle")
	w.run(t, "bundle", dir)
	if out, err := w.Command(t.Context(), "reporter", "verify", dir).CombinedOutput(); err != nil ||
		!strings.Contains(string(out), "Derived") {
		t.Errorf("reporter verify: %v\n%s", err, out)
	}
}
