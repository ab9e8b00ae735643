package crossplane

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

// ReadWriter finds the parameters, the policies and the pause among a manager's fields.
func (Adapter) ReadWriter(fieldsV1 jsontext.Value) drift.Writer {
	var set struct {
		Metadata struct {
			Annotations kube.FieldSet[kube.Owned] `json:"f:annotations"`
		} `json:"f:metadata"`
		Spec struct {
			ForProvider kube.FieldSet[kube.FieldSet[kube.Owned]] `json:"f:forProvider"`
			Policies    *kube.Owned                              `json:"f:managementPolicies"`
		} `json:"f:spec"`
		Status *kube.Owned `json:"f:status"`
	}
	var w drift.Writer
	// Most entries are the provider's, and need no decoding to show that they own nothing declared.
	has := func(name string) bool { return bytes.Contains(fieldsV1, []byte(name)) }
	if !has("forProvider") && !has("managementPolicies") && !has("paused") {
		w.Status = bytes.HasPrefix(fieldsV1, []byte(`{"f:status":{`))
		if w.Status || !has("status") {
			return w
		}
	}
	if err := kube.DecodePart(fieldsV1, &set); err != nil {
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
func ownedPaths(field string, below kube.FieldSet[kube.Owned]) []string {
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
