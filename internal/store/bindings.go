package store

import (
	"context"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Binding ties a control plane's name to a cluster. The highest Revision holds.
type Binding struct {
	drift.Binding
	ControlPlane string
	Revision     uint64
}

type bindingRow struct {
	ControlPlane string `ch:"control_plane"`
	Revision     uint64 `ch:"revision"`
	Body         string `ch:"body"`
}

// Bindings returns the binding of each control plane that has one.
func (s *Store) Bindings(ctx context.Context) (map[string]Binding, error) {
	bindings := map[string]Binding{}
	err := stream(ctx, s, query{name: "bindings"}, func(row bindingRow) error {
		binding, err := decode[drift.Binding](row.Body)
		bindings[row.ControlPlane] = Binding{Binding: binding, ControlPlane: row.ControlPlane, Revision: row.Revision}
		return err
	})
	return bindings, err
}

// Bind stores bindings.
func (s *Store) Bind(ctx context.Context, bindings []Binding) error {
	return insert(ctx, s, "cluster_bindings", bindings, func(b Binding) (bindingRow, error) {
		body, err := encode(b.Binding)
		return bindingRow{ControlPlane: b.ControlPlane, Revision: b.Revision, Body: body}, err
	})
}
