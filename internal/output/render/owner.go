package render

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// OwnerName gives the name of an owner, which may be unknown.
func OwnerName(name string) string { return cmp.Or(name, "(no known owner)") }

// CompareOwners orders owners by name, with the unknown one last.
func CompareOwners(a, b string) int {
	if a == "" || b == "" {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}

// A Fact is one thing that is known of an owner.
type Fact struct{ Label, Text string }

// OwnerFacts says what stands above a resource, from the composite up to Git.
func OwnerFacts(o drift.Owner) []Fact {
	deployer := o.Deployer
	deployer.Kind = ""
	facts := []Fact{
		{"Composite", o.Composite.String()}, {"Claim", o.Claim.String()},
		{cmp.Or(o.Deployer.Kind, "Deployer"), deployer.String()},
	}
	for _, s := range o.Sources {
		facts = append(facts, Fact{"Repository", s.Repository}, Fact{"Path", s.Path}, Fact{"Revision", s.Revision})
	}
	for _, s := range o.AdoptedBy {
		// Its place is repeated only where the revision alone would leave a doubt.
		if len(o.Sources) == 1 && s.Repository == o.Sources[0].Repository && s.Path == o.Sources[0].Path {
			s.Repository, s.Path = "", ""
		}
		facts = append(facts, Fact{"Adopted by", RevisionName(s)})
	}
	return slices.DeleteFunc(facts, func(f Fact) bool { return f.Text == "" })
}

// RevisionName gives a revision with as much of its place as is known.
func RevisionName(r drift.Revision) string {
	place := strings.TrimSpace(r.Repository + " " + r.Path)
	if r.Revision == "" {
		return place
	}
	return r.Revision + prefixed(" of ", place)
}

// ByOwner returns the table for incidents that come in the order of their owners,
// with a heading over each owner's. It serves for one list.
func ByOwner(now time.Time) Style {
	var last *string
	return Style{Head: tableHead, Each: func(w io.Writer, in drift.Incident) error {
		var p page
		if name := in.Owner.Name; last == nil || *last != name {
			last = &name
			p.line()
			p.hang("== ", OwnerName(name))
		}
		in.Owner = drift.Owner{} // which the heading has said
		return cmp.Or(p.flush(w), tableRow(w, in, now))
	}}
}
