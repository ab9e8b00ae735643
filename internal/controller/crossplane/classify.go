package crossplane

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/controller"
	"github.com/driftwindow/driftwindow/internal/controller/crossplane/setup"
	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// ClassifyKind goes by the categories that Crossplane gives its CRDs.
func (a Adapter) ClassifyKind(d kube.Definition) controller.Class {
	class := controller.Class{Builtin: strings.HasSuffix(d.Group, ".crossplane.io")}
	switch {
	case slices.Contains(d.Categories, setup.CategoryManaged):
		class.Managed = true
	case a.isConfig(d.Group, d.Kind):
		class.Config = true
	case slices.Contains(d.Categories, "composite"):
		class.Role = drift.RoleComposite
	case slices.Contains(d.Categories, "claim"):
		class.Role = drift.RoleClaim
	}
	return class
}

// ClassifyObject goes by the fields that Crossplane keeps in a spec.
func (a Adapter) ClassifyObject(o *kube.Object) controller.Class {
	if a.isConfig(o.Group(), o.Kind) {
		return controller.Class{Config: true}
	}
	var spec specShape
	if err := kube.DecodePart(o.Spec, &spec); err != nil {
		return controller.Class{}
	}
	switch {
	case bool(spec.V2), bool(spec.Composition && spec.Composed):
		// Its parameters may be named as a managed resource's are.
		return controller.Class{Role: drift.RoleComposite}
	case bool(spec.Composition && spec.Composite):
		return controller.Class{Role: drift.RoleClaim}
	case bool(spec.ForProvider), bool(spec.Config) && hasAtProvider(o):
		return controller.Class{Managed: true}
	case bool(spec.Composed), bool(spec.Composition) && o.Metadata.Namespace == "":
		return controller.Class{Role: drift.RoleComposite}
	case bool(spec.Composite), bool(spec.Composition):
		return controller.Class{Role: drift.RoleClaim}
	}
	return controller.Class{}
}

func hasAtProvider(o *kube.Object) bool {
	var status struct {
		AtProvider present `json:"atProvider"`
	}
	err := kube.DecodePart(o.Status, &status)
	return err == nil && bool(status.AtProvider)
}

// present notes that a field is there, without a copy of it.
type present bool

// UnmarshalJSONFrom skips the value.
func (p *present) UnmarshalJSONFrom(tokens *jsontext.Decoder) error {
	*p = true
	return tokens.SkipValue()
}

// A specShape says which of the fields that tell the classes apart a spec has.
type specShape struct {
	ForProvider present `json:"forProvider"`
	Config      present `json:"providerConfigRef"`
	V2          present `json:"crossplane"`
	Composition present `json:"compositionRef"`
	Composite   present `json:"resourceRef"`
	Composed    present `json:"resourceRefs"`
}

// IsMarker knows what a composition puts on the objects that it makes.
func (Adapter) IsMarker(key string) bool {
	switch key {
	case markerComposite, markerResourceName, markerClaim, markerClaimNamespace:
		return true
	}
	return false
}

// IsRelevant knows the reasons that crossplane-runtime gives for its writes to the cloud.
func (a Adapter) IsRelevant(reason drift.Reason) bool {
	return reason == drift.ReasonCannotCreate || a.Operation(drift.Event{Reason: reason}) != controller.NoOperation
}

// NewSetup returns the setup of Crossplane's providers.
func (a Adapter) NewSetup(namespace string) controller.Setup { return setup.New(namespace, a.Clouds) }
