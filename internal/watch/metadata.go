package watch

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

// createTimes returns the times of the external-create annotations.
func (m *metadata) createTimes() [3]time.Time {
	var times [3]time.Time
	for i, name := range [...]string{
		annotationCreate + "pending", annotationCreate + "succeeded", annotationCreate + "failed",
	} {
		var t timestamp
		// Crossplane, too, takes a malformed time for none.
		if t.UnmarshalText([]byte(m.Annotations[name])) == nil {
			times[i] = t.at
		}
	}
	return times
}

func (m *metadata) controller() drift.Reference {
	for _, owner := range m.Owners {
		if owner.Controller {
			// An owner is in the same namespace, or in none; the reference does not say.
			return drift.Reference{
				APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: m.Namespace, Name: owner.Name,
			}
		}
	}
	return drift.Reference{}
}

func (m *metadata) markers() map[string]string {
	var markers map[string]string
	for _, pairs := range []map[string]string{m.Labels, m.Annotations} {
		for key, value := range pairs {
			if value == "" || !isMarker(key) {
				continue
			}
			if markers == nil {
				markers = map[string]string{}
			}
			markers[key] = redact.Plain(value)
		}
	}
	return markers
}

// isMarker is a closed list, since other annotations can hold anything:
// kubectl's last-applied-configuration repeats the spec with its secrets.
func isMarker(key string) bool {
	switch key {
	case "crossplane.io/composite", "crossplane.io/composition-resource-name",
		"crossplane.io/claim-name", "crossplane.io/claim-namespace",
		"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id",
		"argocd.argoproj.io/instance", "app.kubernetes.io/instance",
		"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace",
		"helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace":
		return true
	}
	return strings.HasPrefix(key, "driftwindow.io/")
}

type managedFields struct {
	Manager string         `json:"manager"`
	Time    timestamp      `json:"time"`
	Fields  jsontext.Value `json:"fieldsV1"`
}

// A fieldSet is one level of managedFields, whose keys read "f:name".
type fieldSet[T any] map[string]T

// owned marks a field, whatever lies below it.
type owned struct{}

func (m managedFields) writer() drift.Writer {
	var set struct {
		Metadata struct {
			Annotations fieldSet[owned] `json:"f:annotations"`
		} `json:"f:metadata"`
		Spec struct {
			ForProvider fieldSet[fieldSet[owned]] `json:"f:forProvider"`
			Policies    *owned                    `json:"f:managementPolicies"`
		} `json:"f:spec"`
		Status *owned `json:"f:status"`
	}
	w := drift.Writer{Manager: m.Manager, Time: m.Time.at}
	// Most entries are the provider's, and need no decoding to show that they own nothing declared.
	has := func(name string) bool { return bytes.Contains(m.Fields, []byte(name)) }
	if !has("forProvider") && !has("managementPolicies") && !has("paused") {
		w.Status = bytes.HasPrefix(m.Fields, []byte(`{"f:status":{`))
		if w.Status || !has("status") {
			return w
		}
	}
	if decodePart(m.Fields, &set) != nil {
		return w // the API server writes nothing of another shape
	}
	w.Status = set.Status != nil
	if _, ok := set.Metadata.Annotations["f:"+annotationPaused]; ok {
		w.Fields = append(w.Fields, drift.FieldPaused)
	}
	if set.Spec.Policies != nil {
		w.Fields = append(w.Fields, drift.FieldPolicies)
	}
	for key, below := range set.Spec.ForProvider {
		if name, ok := strings.CutPrefix(key, "f:"); ok {
			w.Fields = append(w.Fields, ownedPaths(drift.FieldForProvider+"."+name, below)...)
		}
	}
	slices.Sort(w.Fields)
	return w
}

// ownedPaths names the members that are owned below a field, or else the field:
// to own one tag is not to own the others.
func ownedPaths(field string, below fieldSet[owned]) []string {
	var paths []string
	for key := range below {
		if name, ok := strings.CutPrefix(key, "f:"); ok {
			paths = append(paths, field+"."+redact.Plain(name))
		}
	}
	if paths == nil {
		return []string{field}
	}
	return paths
}
