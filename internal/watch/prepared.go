package watch

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/cache"
)

// A prepared entry has had the work done that does not depend on those before it.
type prepared struct {
	entry
	above []forebear
	event drift.Event // as recorded, which tells a repeated entry whatever is known of the provider's clock by then

	managed bool
	state   state
	fault   error
	configs int // the recording's count when the state was reduced
}

// prepare only reads the recording, so it may run for many entries at once.
func (r *recording) prepare(e entry) prepared {
	p := prepared{entry: e, configs: r.configs}
	if e.Object.isEvent() {
		p.event, _ = e.Object.event(r.controlPlane)
		return p
	}
	var role drift.Role
	role, p.managed = looks(e.Object, r.repeats)
	if p.managed {
		p.state, p.fault = reduce(e.Object, r.controlPlane, &r.accounts, r.repeats)
	} else if role != "" {
		p.above = reduceAncestor(e.Object, role, r.controlPlane)
	}
	return p
}

// present notes that a field is there, without a copy of it.
type present bool

// UnmarshalJSONFrom skips the value.
func (p *present) UnmarshalJSONFrom(tokens *jsontext.Decoder) error {
	*p = true
	return tokens.SkipValue()
}

// A specShape says which of the telling fields a spec has.
type specShape struct {
	ForProvider present `json:"forProvider"`
	Config      present `json:"providerConfigRef"`
	Modern      present `json:"crossplane"`
	Composition present `json:"compositionRef"`
	Composite   present `json:"resourceRef"`
	Composed    present `json:"resourceRefs"`
}

func shapeOf(spec jsontext.Value) (shape specShape) {
	if decodePart(spec, &shape) != nil {
		return specShape{}
	}
	return shape
}

// looks tells a managed resource or an ancestor by its shape, which stands in
// for the categories of a CRD that a file does not have.
func looks(o *object, known repeats) (above drift.Role, managed bool) {
	if role := gitOpsRole(o.group(), o.Kind); role != "" {
		return role, false
	}
	spec := cache.GetText(known.shapes, o.Spec, shapeOf)
	var status struct {
		AtProvider present `json:"atProvider"`
	}
	switch {
	case bool(spec.Modern), bool(spec.Composition && spec.Composed):
		return drift.RoleComposite, false // whose parameters may be named as a managed resource's are
	case bool(spec.Composition && spec.Composite):
		return drift.RoleClaim, false
	case bool(spec.ForProvider), bool(spec.Config) && decodePart(o.Status, &status) == nil && bool(status.AtProvider):
		return "", true
	case bool(spec.Composed), bool(spec.Composition) && o.Metadata.Namespace == "":
		return drift.RoleComposite, false
	case bool(spec.Composite), bool(spec.Composition):
		return drift.RoleClaim, false
	}
	return "", false
}
