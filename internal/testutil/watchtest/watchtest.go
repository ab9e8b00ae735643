// Package watchtest has the objects and checks that the tests of watch and its packages share.
package watchtest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"sigs.k8s.io/yaml"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

// Database is a managed resource in YAML, with secrets and most of what is read of one.
const Database = `
apiVersion: rds.aws.m.upbound.io/v1beta1
kind: Instance
metadata:
  name: orders
  namespace: shop
  uid: u-1
  resourceVersion: "41"
  generation: 3
  creationTimestamp: 2026-03-01T08:00:00Z
  labels: {crossplane.io/composite: shop-db, crossplane.io/claim-name: "",
    kustomize.toolkit.fluxcd.io/name: apps, tier: gold}
  annotations:
    crossplane.io/external-name: db-ABC
    crossplane.io/external-create-pending: 2026-03-01T08:00:01Z
    crossplane.io/external-create-succeeded: 2026-03-01T08:00:04Z
    crossplane.io/poll-interval: 90s
    driftwindow.io/note: kept
    kubectl.kubernetes.io/last-applied-configuration: '{"password":"hunter2"}'
  ownerReferences:
  - {apiVersion: v1, kind: ConfigMap, name: bystander}
  - {apiVersion: example.com/v1, kind: Database, name: shop-db, controller: true}
  managedFields:
  - manager: kustomize-controller
    time: 2026-03-01T08:00:00Z
    fieldsV1: {"f:spec": {"f:managementPolicies": {},
      "f:forProvider": {".": {}, "f:region": {}, "f:tags": {".": {}, "f:team": {"f:deeper": {}}}}}}
  - manager: kubectl-annotate
    time: 2026-03-01T08:30:00Z
    fieldsV1: {"f:metadata": {"f:annotations": {"f:crossplane.io/paused": {}}}}
  - manager: labeller
    fieldsV1: {"f:metadata": {"f:labels": {"f:tier": {}}}}
  - manager: provider
    time: 2026-03-01T09:00:00Z
    fieldsV1: {"f:status": {"f:atProvider": {}}}
spec:
  deletionPolicy: Orphan
  managementPolicies: [Observe, Update]
  providerConfigRef: {kind: ProviderConfig, name: team}
  forProvider: {tags: {team: shop}, region: eu-west-1, password: hunter2}
  initProvider: {}
status:
  atProvider: {port: 5432, masterPassword: hunter2}
  conditions:
  - {type: Ready, status: "True", reason: Available, lastTransitionTime: 2026-03-01T08:05:00Z}
  - {type: Synced, status: "False", reason: ReconcileError, message: cannot use hunter2,
    lastTransitionTime: 2026-03-01T09:00:00Z}
  - {type: LastAsyncOperation, status: "True", reason: Success}
`

// Parse reads an object from YAML.
func Parse(t *testing.T, text string) *kube.Object {
	t.Helper()
	o := &kube.Object{}
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = json.Unmarshal(converted, o)
	}
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// At returns a time of the day on which the Database was made.
func At(hms string) time.Time {
	at, _ := time.Parse(time.RFC3339, "2026-03-01T"+hms+"Z")
	return at
}

// Summaries words evidence briefly, without its times.
func Summaries(evidence []drift.Evidence) []string {
	var lines []string
	for _, e := range evidence {
		var line string
		var listed bool
		switch o := e.Observation; {
		case o != nil:
			line, listed = strings.TrimSpace(o.Resource.Name+" "+string(o.AtProvider)), o.Listed
			if o.Gone {
				line += " gone"
			}
		case e.Event != nil:
			line, listed = fmt.Sprintf("%s %s x%d", e.Event.Resource.Name, e.Event.Reason, e.Event.Count),
				e.Event.Listed
		default:
			line = "covered from " + e.Coverage.From.Format("15:04:05.999")
		}
		if listed {
			line += " listed"
		}
		lines = append(lines, line)
	}
	return lines
}

// CheckError wants an error of one line that has some words.
func CheckError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got the error %q, want one line that says %q", err, words)
	}
}

// ControlledBy returns the YAML of an owner reference.
func ControlledBy(kind, name string) string {
	return fmt.Sprintf(
		`ownerReferences: [{apiVersion: db.example.com/v1, kind: %s, name: %s, uid: any, controller: true}]`,
		kind, name)
}

// OwnerLine puts an owner in a line.
func OwnerLine(o drift.Owner) string {
	words := []string{o.Name}
	for _, r := range []drift.Reference{o.Composite, o.Claim, o.Deployer} {
		if r.Name != "" {
			words = append(words, r.String())
		}
	}
	for _, r := range o.Sources {
		words = append(words, fmt.Sprintf("[%s %s %s]", r.Repository, r.Path, r.Revision))
	}
	for _, r := range o.AdoptedBy {
		words = append(words, "adopted by "+r.Revision)
	}
	return strings.Join(words, " ")
}

// Rules returns the built-in rules for a provider that polls every ten minutes.
func Rules() correlate.Rules {
	return correlate.Rules{
		Clouds: expect.Must(ruleset.Clouds()), Controllers: ruleset.Controllers(), PollInterval: 10 * time.Minute,
	}
}
