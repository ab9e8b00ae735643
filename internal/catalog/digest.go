package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// meaning hashes the entries in force. Comments, layout, the order of entries and of
// files, and entries that others replace make no difference.
func (c *Catalog) meaning() (string, error) {
	type ofObject[T any] struct {
		Object string
		Entry  T
	}
	nameOf := func(o *Object) string { return o.Service + " " + strings.ToLower(o.Name) }
	var inForce struct {
		General
		Routine  []string
		Settings map[string]map[string]Setting
		Kinds    map[string]ofObject[KindEntry]
		Calls    map[string]CallEntry
	}
	inForce.General = c.General
	for _, list := range []*[]string{
		&inForce.Global, &inForce.Caseless, &inForce.Within, &inForce.Inert, &inForce.Noise,
	} {
		*list = Union(*list)
	}
	for _, r := range c.Routine {
		for _, item := range slices.Concat(r.Calls, r.Settings) {
			inForce.Routine = Union(inForce.Routine, []string{string(r.By) + " " + item})
		}
	}
	inForce.Settings, inForce.Kinds = map[string]map[string]Setting{}, map[string]ofObject[KindEntry]{}
	inForce.Calls = map[string]CallEntry{}
	for _, object := range c.objects {
		inForce.Settings[nameOf(object)] = object.Settings
	}
	for name, kind := range c.kinds {
		inForce.Kinds[name] = ofObject[KindEntry]{nameOf(kind.object), kind.entry}
	}
	for name, calls := range c.calls {
		for _, call := range calls {
			inForce.Calls[name+" "+nameOf(call.Object)] = call.CallEntry
		}
	}
	// Members that are empty are left out, so that a new one changes no digest.
	digest := sha256.New()
	err := json.MarshalWrite(digest, inForce, json.Deterministic(true), json.OmitZeroStructFields(true))
	return hex.EncodeToString(digest.Sum(nil)[:16]), err
}
