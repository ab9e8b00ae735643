package pipeline

import (
	"context"
	"crypto/subtle"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/parallel"
	"github.com/driftwindow/driftwindow/internal/store"
)

// maxCached bounds the states in memory, which take a few kilobytes each.
const maxCached = 50_000

// A state is rewritten too often to have leaves, and yet a false snapshot would
// give false incidents. So each has a seal: a MAC under the ledger's key.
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

// setStates stores states under the time of the ledger's last entry, which must
// have been made since they were read.
func (w *writer) setStates(ctx context.Context, states []store.State) error {
	parallel.Each(len(states), func(i int) { states[i].Seal = w.seal(states[i]) })
	for _, state := range states {
		if _, held := w.cached[state.ID]; held {
			w.cached[state.ID] = state
		}
	}
	return w.Store.SetStates(ctx, states, w.head.Time)
}

// states returns a state for each resource, whether or not one is stored, and
// holds on to them until they have been correlated.
func (w *writer) states(ctx context.Context, ids []drift.ResourceID) ([]store.State, error) {
	stored, err := w.storedStates(ctx,
		slices.DeleteFunc(slices.Clone(ids), func(id drift.ResourceID) bool { return w.cached[id].ID != "" }))
	if err != nil {
		return nil, err
	}
	read := make(map[drift.ResourceID]store.State, len(stored))
	for _, state := range stored {
		read[state.ID] = state
	}
	states := make([]store.State, len(ids))
	for i, id := range ids {
		state, held := w.cached[id]
		if !held {
			state = read[id]
			state.ID = id
			if len(w.cached) < maxCached {
				w.cached[id] = state
			}
		}
		states[i] = state
	}
	return states, nil
}

// storedStates returns the states that there are for resources. One without its
// seal starts over.
func (w *writer) storedStates(ctx context.Context, ids []drift.ResourceID) ([]store.State, error) {
	states, err := w.Store.States(ctx, ids)
	parallel.Each(len(states), func(i int) {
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
