package watch

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// machinery is what Crossplane keeps in the spec of a composite or claim: at its
// top in v1, and under spec.crossplane in v2.
type machinery struct {
	Claim       reference `json:"claimRef"`
	Composite   reference `json:"resourceRef"`
	Composition reference `json:"compositionRevisionRef"`
}

// isParameter reports whether a field of a composite's spec is its user's, and not
// Crossplane's. In v2 the names that v1 kept for itself are free.
func isParameter(field string, modern bool) bool {
	switch field {
	case "crossplane":
		return false
	case "claimRef", "resourceRef", "resourceRefs", "compositionRef", "compositionRevisionRef",
		"compositionUpdatePolicy", "environmentConfigRefs", "writeConnectionSecretToRef":
		return modern
	}
	return true
}

func reduceComposite(o *object, a drift.Ancestor) []forebear {
	var (
		spec fieldSet[jsontext.Value]
		m    machinery
	)
	if decodePart(o.Spec, &spec) != nil {
		return nil
	}
	text, modern := spec["crossplane"]
	if !modern {
		text = o.Spec
	}
	if decodePart(text, &m) != nil {
		m = machinery{}
	}
	a.Markers, a.Controller, a.Composition = o.Metadata.markers(), o.Metadata.controller(), m.Composition.Name
	if a.Role == drift.RoleClaim {
		a.Composite = m.Composite.plain()
	} else {
		a.Claim = m.Claim.plain()
	}
	for _, entry := range o.Metadata.ManagedFields {
		if entry.ownsParameter(modern) {
			a.Writers = append(a.Writers, drift.Writer{Manager: entry.Manager, Time: entry.Time.at})
		}
	}

	digest := sha256.New()
	for _, field := range slices.Sorted(maps.Keys(spec)) {
		if !isParameter(field, modern) {
			continue
		}
		value, err := canonical(spec[field])
		if err != nil {
			return nil
		}
		fmt.Fprintf(digest, "%q %s\n", field, value)
	}
	return []forebear{{a, fingerprint(digest.Sum(nil))}}
}

func (r reference) plain() drift.Reference {
	return drift.Reference{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

func (m managedFields) ownsParameter(modern bool) bool {
	var set struct {
		Spec fieldSet[owned] `json:"f:spec"`
	}
	if decodePart(m.Fields, &set) != nil {
		return false
	}
	for key := range set.Spec {
		if field, ok := strings.CutPrefix(key, "f:"); ok && isParameter(field, modern) {
			return true
		}
	}
	return false
}
