package correlate

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Subject is a key under which evidence is filed. New evidence bears on the
// resources that read one of its subjects, and on no others.
type Subject string

// Own is the subject of a resource's observations and Events.
func Own(id drift.ResourceID) Subject { return Subject("own:" + id) }

// Filing returns where a piece of evidence is filed. For an observation it also
// returns the subjects that its resource reads, over all time: its own, calls
// that name it, its parts, its provider, and the parent that knows its account.
func (r Rules) Filing(e drift.Evidence) (filed, read []Subject) {
	switch {
	case e.Call != nil:
		return subjects("call", r.Catalog.Handles(*e.Call)), nil
	case e.Event != nil:
		return []Subject{Own(e.Event.Resource.ID())}, nil
	case e.Prompt != nil:
		return []Subject{Own(e.Prompt.Resource.ID())}, nil
	case e.Ancestor != nil:
		return lineage(e), nil
	case e.Provider != nil:
		return []Subject{providerSubject(e.Provider.ControlPlane, e.Provider.ProviderKey)}, nil
	case e.Observation == nil:
		return nil, nil
	}
	resource := e.Observation.Resource
	kind := r.Catalog.Kind(resource)
	id := kind.Identity(*e.Observation)
	names, parents := kind.Handles(id.Names), kind.Handles(id.Parents)
	part, whole := "part:"+resource.ControlPlane, "whole:"+resource.ControlPlane

	filed = append(subjects(part, parents), Own(resource.ID()))
	read = append(subjects("call", slices.Concat(names, parents)), Own(resource.ID()))
	read = append(read, groupSubject(*e.Observation), configSubject(*e.Observation))
	if !kind.Part() {
		read = append(read, subjects(part, names)...)
	}
	if len(id.Accounts) == 0 {
		read = append(read, subjects(whole, parents)...)
	} else if !kind.Part() {
		filed = append(filed, subjects(whole, names)...)
	}
	return filed, append(read, lineage(e)...)
}

func subjects(prefix string, handles []string) []Subject {
	all := make([]Subject, len(handles))
	for i, handle := range handles {
		all[i] = Subject(prefix + ":" + handle)
	}
	return all
}
