package catalog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// An Identity is how calls may name a resource.
type Identity struct {
	// Names are its own identifiers, and Parents those of what it is a part of,
	// which ParentNoun gives a word or two for.
	Names      []string `json:"names,omitempty"`
	Parents    []string `json:"parents,omitempty"`
	ParentNoun string   `json:"parentNoun,omitempty"`
	// Within holds the fields without which a name is not unique, such as the
	// cluster of a node group.
	Within map[string]string `json:"within,omitempty"`
	// Fields holds the other fields by which calls find it, such as a record's type.
	Fields map[string]string `json:"fields,omitempty"`
	// Settings holds what a part is to each of its parents, as record[www.example.com A] is to a zone.
	Settings []Key `json:"settings,omitempty"`
	// Accounts is empty while it is not known, and Region also if there is none.
	Accounts []string `json:"accounts,omitempty"`
	Region   string   `json:"region,omitempty"`
	// Borrowed means that it is named after a resource that its spec refers to, such as
	// a subscription after its topic. The account is then that one's, and may be another's.
	Borrowed bool `json:"-"`
}

// With returns an identity that answers to the identifiers of both.
func (id Identity) With(later Identity) Identity {
	id.Names, id.Parents = Union(id.Names, later.Names), Union(id.Parents, later.Parents)
	id.Accounts = Union(id.Accounts, later.Accounts)
	id.ParentNoun, id.Region = cmp.Or(later.ParentNoun, id.ParentNoun), cmp.Or(later.Region, id.Region)
	if len(later.Within) > 0 {
		id.Within = later.Within
	}
	if len(later.Fields) > 0 {
		fields := maps.Clone(later.Fields)
		for field, value := range id.Fields {
			fields[field] = cmp.Or(fields[field], value)
		}
		id.Fields = fields
	}
	return id
}

// Equal reports whether both identities answer to the same calls.
func (id Identity) Equal(other Identity) bool {
	return slices.Equal(id.Names, other.Names) && slices.Equal(id.Parents, other.Parents) &&
		slices.Equal(id.Accounts, other.Accounts) &&
		id.Region == other.Region && maps.Equal(id.Within, other.Within) && maps.Equal(id.Fields, other.Fields)
}

// Union returns the texts of all lists, sorted and each once, but for empty and redacted ones.
func Union(lists ...[]string) []string {
	all := slices.DeleteFunc(slices.Concat(lists...), func(s string) bool { return s == "" || s == drift.Redacted })
	slices.Sort(all)
	return slices.Compact(all)
}
