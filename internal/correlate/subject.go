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

// Subjects returns where a piece of evidence is filed.
func (r Rules) Subjects(e drift.Evidence) []Subject {
	switch {
	case e.Call != nil:
		return subjects("call", r.Catalog.Handles(*e.Call))
	case e.Event != nil:
		return []Subject{Own(e.Event.Resource.ID())}
	case e.Observation == nil:
		return nil
	}
	resource := e.Observation.Resource
	kind := r.Catalog.Kind(resource)
	id := kind.Identity(*e.Observation)
	filed := append(subjects("part:"+resource.ControlPlane, kind.Handles(id.Parents)), Own(resource.ID()))
	if len(id.Accounts) > 0 && !kind.Part() {
		filed = append(filed, subjects("whole:"+resource.ControlPlane, kind.Handles(id.Names))...)
	}
	return filed
}

// Reads returns the subjects that an observed resource needs, over all time:
// its own, calls that name it, its parts, and the parent that knows its account.
func (r Rules) Reads(e drift.Evidence) []Subject {
	if e.Observation == nil {
		return nil
	}
	resource := e.Observation.Resource
	kind := r.Catalog.Kind(resource)
	id := kind.Identity(*e.Observation)
	read := append(subjects("call", kind.Handles(slices.Concat(id.Names, id.Parents))), Own(resource.ID()))
	if !kind.Part() {
		read = append(read, subjects("part:"+resource.ControlPlane, kind.Handles(id.Names))...)
	}
	if len(id.Accounts) == 0 {
		read = append(read, subjects("whole:"+resource.ControlPlane, kind.Handles(id.Parents))...)
	}
	return read
}

func subjects(prefix string, handles []string) []Subject {
	all := make([]Subject, len(handles))
	for i, handle := range handles {
		all[i] = Subject(prefix + ":" + handle)
	}
	return all
}
