package provider

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A presumption takes a caller for one resource's provider until a time. It is no part
// of a snapshot, since none is taken before that time.
type presumption struct {
	caller Caller
	until  time.Time
}

// Presumable returns the caller of a call, and whether it may be presumed to be the
// provider: it has the usual user agent, and no principal is stated or learned.
func (t *Tracker) Presumable(call drift.Evidence) (Caller, bool) {
	caller := t.callerOf(call.Call.Actor)
	_, anyStated := t.isStated(call)
	if anyStated || !caller.UsualAgent || !caller.mayBeProvider() {
		return caller, false
	}
	own, plane := t.lookUp(principals, t.config), t.lookUp(principals, planeKey(t.last.Resource.ControlPlane))
	return caller, !own.confirmed && len(own.callers)+len(plane.callers) == 0
}

// Presume takes a caller's calls before a time for the provider's.
func (t *Tracker) Presume(caller Caller, until time.Time) { t.presumed = presumption{caller, until} }

func (p presumption) holds(caller Caller, at time.Time) bool {
	return caller == p.caller && at.Before(p.until)
}
