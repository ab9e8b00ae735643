package recording

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// maxNamed is how many refused entries are named. The rest are counted.
const maxNamed = 10

// date returns the latest time that an entry's evidence could be given.
func (e prepared) date() time.Time {
	at := e.Time.At
	arrived := !at.IsZero() && (e.Type == watch.Added || e.Type == watch.Modified)
	switch {
	case e.Object.IsEvent() && !arrived:
		return drift.Later(at, e.Object.LastSeen())
	case !at.IsZero():
		return at
	case e.class.Managed:
		return e.state.LastWritten()
	case e.ancestors != nil:
		return lastMentioned(e.Object, e.ancestors[0].Ancestor)
	}
	return e.Object.Metadata.LastStamp()
}

// refusals are the entries of a file that were left out for their dates.
type refusals struct {
	named []error
	more  int
}

func (r *refusals) add(file string, number int, o *kube.Object, cause error) {
	if len(r.named) == maxNamed {
		r.more++
		return
	}
	r.named = append(r.named, fmt.Errorf("%s: entry %d: %.80q: %w", file, number, o.Kind+"/"+o.Metadata.Name, cause))
}

func (r *refusals) err() error {
	if r.more > 0 {
		return errors.Join(errors.Join(r.named...), fmt.Errorf("%d more entries are dated in the future", r.more))
	}
	return errors.Join(r.named...)
}
