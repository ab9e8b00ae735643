package pipeline

import (
	"context"
	"crypto/subtle"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
)

// A state is rewritten too often to have leaves, and yet a false snapshot would
// give false incidents. So each bears a seal that takes the key to make.
func (o Options) seal(state store.State) string {
	state.Seal = ""
	body, _ := json.Marshal(state, json.Deterministic(true)) // what fails here cannot be stored either
	parts := []string{string(state.ID), string(body)}
	if s := state.Snapshot; s != nil {
		parts = append(parts, fmt.Sprint(s.Time.UnixNano(), s.Horizon.UnixNano()), s.Coverage, string(s.State))
	}
	return o.Key.Seal(parts...)
}

// sealed reports whether a state is as the pipeline left it.
func (o Options) sealed(state store.State) bool {
	return subtle.ConstantTimeCompare([]byte(state.Seal), []byte(o.seal(state))) == 1
}

func (w *writer) setStates(ctx context.Context, states []store.State, at time.Time) error {
	parallel(len(states), func(i int) { states[i].Seal = w.seal(states[i]) })
	return w.Store.SetStates(ctx, states, at)
}

// storedStates returns the states that there are for resources. One without its
// seal starts over.
func (w *writer) storedStates(ctx context.Context, ids []drift.ResourceID) ([]store.State, error) {
	states, err := w.Store.States(ctx, ids)
	parallel(len(states), func(i int) {
		if !w.sealed(states[i]) {
			states[i] = store.State{ID: states[i].ID, Reads: states[i].Reads}
		}
	})
	return states, err
}

// statesFromScratch returns states without their snapshots.
func (w *writer) statesFromScratch(ctx context.Context, ids []drift.ResourceID) ([]store.State, error) {
	states, err := w.storedStates(ctx, ids)
	for i := range states {
		states[i].Snapshot = nil
	}
	return states, err
}
