package correlate

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/correlate/provider"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A rollback follows an object that a restore has put back to an earlier state.
//
// Rule "status from a backup": it says what the cloud held at the time of the backup, so
// it neither ends nor begins drift. The last status that was seen holds until the provider
// writes another.
type rollback struct {
	// Stale is the status that came from the backup, for as long as the object has it.
	Stale *writtenStatus
}

type writtenStatus struct {
	AtProvider drift.JSON
	Missing    bool
	Written    time.Time
}

func writtenStatusOf(o drift.Observation) writtenStatus {
	status := writtenStatus{AtProvider: o.AtProvider, Missing: o.Missing}
	for _, w := range o.Writers {
		if w.Status {
			status.Written = drift.Later(status.Written, w.Time)
		}
	}
	return status
}

func (s writtenStatus) equal(other writtenStatus) bool {
	return s.AtProvider == other.AtProvider && s.Missing == other.Missing && s.Written.Equal(other.Written)
}

// hasRestoredStatus reports whether a new object was ready before it was made, as one
// is that a backup tool has restored with its status.
func hasRestoredStatus(e drift.Evidence, timing provider.Timing) bool {
	o := e.Observation
	readyBefore := o.Ready.True() && !o.Ready.Since.IsZero() && o.Ready.Since.Before(o.Created.Add(-timing.MaxPass))
	return readyBefore && e.Time.Sub(o.Created) <= timing.MaxEditDelay
}

// correct returns an observation of the resource without what it has from a backup.
func (r *rollback) correct(e drift.Evidence, res *resource) drift.Evidence {
	o, status := *e.Observation, writtenStatusOf(*e.Observation)
	// Late copies from a second collector have lower versions too, but never get here.
	olderVersion := e.Origin.Channel == drift.ChannelWatch && o.Listed && o.Version != 0 && o.Version < res.Last.Version
	wentBack := olderVersion || o.Generation != 0 && o.Generation < res.Last.Generation
	switch {
	case wentBack && !status.Written.After(res.LastSeen), res.LastSeen.IsZero() && hasRestoredStatus(e, res.timing):
		r.Stale = &status
	case r.Stale != nil && !r.Stale.equal(status):
		r.Stale = nil
	}
	if !wentBack && r.Stale == nil {
		return e
	}
	if wentBack {
		o.Writers = nil // the restore changed the spec, not whoever wrote it before the backup
	}
	if r.Stale != nil {
		o.AtProvider, o.Missing = res.Last.AtProvider, res.Last.Missing
	}
	e.Observation = &o
	return e
}
