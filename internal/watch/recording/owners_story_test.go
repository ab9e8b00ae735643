package recording

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"sigs.k8s.io/yaml"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/testutil/watchtest"
)

// The field managers of a story.
const (
	byArgo     = "argocd-controller"
	byFlux     = "kustomize-controller"
	byKubectl  = "kubectl-edit"
	byClaim    = "apiextensions.crossplane.io/claim"
	byComposer = "apiextensions.crossplane.io/composed/5d41402a"
	byProvider = "provider"
)

// A step merges YAML into an object, named as Kind/namespace/name, or makes it.
// In the YAML, @5m stands for the time five minutes into the story.
type step struct{ at, manager, object, patch string }

type tree = map[string]any

func storyTime(t *testing.T, offset string) time.Time {
	t.Helper()
	d, err := time.ParseDuration(offset)
	if err != nil {
		t.Fatal(err)
	}
	return time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC).Add(d)
}

func apiVersionOf(kind string) string {
	switch kind {
	case "Instance":
		return "rds.aws.upbound.io/v1beta3"
	case "SecurityGroup", "SecurityGroupIngressRule":
		return "ec2.aws.upbound.io/v1beta1"
	case "Application":
		return "argoproj.io/v1alpha1"
	case "Kustomization":
		return "kustomize.toolkit.fluxcd.io/v1"
	case "GitRepository", "OCIRepository":
		return "source.toolkit.fluxcd.io/v1"
	}
	return "db.example.com/v1"
}

// mergeInto merges a patch into an object, and returns its fields as managedFields has them.
func mergeInto(object, patch tree) tree {
	fields := tree{}
	for key, value := range patch {
		below, isTree := value.(tree)
		switch held, _ := object[key].(tree); {
		case value == nil:
			delete(object, key)
		case isTree && held == nil:
			object[key] = tree{}
			fallthrough
		case isTree:
			held, _ = object[key].(tree)
			fields["f:"+key] = mergeInto(held, below)
			if len(below) > 0 && fmt.Sprint(fields["f:"+key]) == "map[]" {
				delete(fields, "f:"+key)
			}
		default:
			object[key], fields["f:"+key] = value, tree{}
		}
	}
	return fields
}

// recorded returns what kubectl would have printed of a story, with times. A
// step whose manager begins with "unseen" shows only with the next step of its object, as a list would.
func recorded(t *testing.T, steps []step) []byte {
	t.Helper()
	steps = slices.Clone(steps)
	slices.SortStableFunc(steps, func(a, b step) int { return storyTime(t, a.at).Compare(storyTime(t, b.at)) })
	objects, writers, unseen := map[string]tree{}, map[string]map[string]tree{}, map[string]bool{}
	var lines bytes.Buffer
	for version, s := range steps {
		at, kind := storyTime(t, s.at), "MODIFIED"
		if objects[s.object] == nil {
			parts := strings.Split(s.object, "/")
			objects[s.object], writers[s.object], kind = tree{
				"apiVersion": apiVersionOf(parts[0]), "kind": parts[0], "metadata": tree{
					"namespace": parts[1], "name": parts[2], "uid": s.object,
					"creationTimestamp": at.Format(time.RFC3339),
				}}, map[string]tree{}, "ADDED"
		}
		var patch tree
		text := regexp.MustCompile(`@-?\d[\dhms.]*`).ReplaceAllStringFunc(s.patch, func(offset string) string {
			return storyTime(t, offset[1:]).Format(time.RFC3339)
		})
		if err := yaml.Unmarshal([]byte(text), &patch); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		manager, hidden := strings.CutPrefix(s.manager, "unseen")
		object := objects[s.object]
		s.manager = strings.TrimSpace(manager)
		if fields := mergeInto(object, patch); len(fields) > 0 {
			entry := tree{}
			mergeInto(entry, writers[s.object][s.manager])
			mergeInto(entry, tree{"manager": s.manager, "time": at.Format(time.RFC3339), "fieldsV1": fields})
			writers[s.object][s.manager] = entry
		}
		mergeInto(object, tree{"metadata": tree{
			"resourceVersion": fmt.Sprint(version + 1), "managedFields": slices.Collect(maps.Values(writers[s.object])),
		}})
		if unseen[s.object] {
			kind = "ADDED"
		}
		unseen[s.object] = hidden
		if !hidden {
			line, err := json.Marshal(tree{"time": at, "type": kind, "object": object})
			if err != nil {
				t.Fatal(err)
			}
			lines.Write(append(line, '\n'))
		}
	}
	return lines.Bytes()
}

// ownerIn returns the owner of the one incident in some evidence, if there is just one.
func ownerIn(rules correlate.Rules, evidence []drift.Evidence) string {
	incidents := replay.All(rules, evidence, time.Time{}).Incidents
	if len(incidents) != 1 {
		return fmt.Sprintf("%d incidents", len(incidents))
	}
	return fmt.Sprintf("%s: %s", incidents[0].Outcome, watchtest.OwnerLine(incidents[0].Owner))
}

func evidenceIn(t *testing.T, recording []byte) (evidence []drift.Evidence) {
	t.Helper()
	_, err := Read(t.Context(), "-", bytes.NewReader(recording), "test", ruleset.Controllers(),
		func(_ context.Context, batch []drift.Evidence) error {
			evidence = append(evidence, batch...)
			return nil
		})
	if err != nil {
		t.Fatal(err)
	}
	return evidence
}
