package writelock

import (
	"sync"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
)

// competitors are the other reporters whose claims were seen in one term of the lease.
type competitors struct {
	term   uint64
	byName map[string]*competitor
}

type competitor struct {
	store.WriteLock
	// first is ClickHouse's time when its claim was first seen.
	first time.Time
	// changed is when a new claim was last seen, by this process's stopwatch.
	changed  time.Time
	announce sync.Once
}

// holder takes in the others' claims, and returns one that has not run out, or nil.
func (r *competitors) holder(term uint64, now time.Time, claims []store.WriteLock) (holder *competitor) {
	if r.byName == nil || term != r.term {
		r.term, r.byName = term, map[string]*competitor{}
	}
	for _, claim := range claims {
		if claim.Millis == 0 || now.Sub(claim.Seen) >= lengthOf(claim) {
			delete(r.byName, claim.Holder)
			continue
		}
		known := r.byName[claim.Holder]
		if known == nil {
			known = &competitor{first: drift.Later(now, claim.Seen)}
			r.byName[claim.Holder] = known
		}
		if claim.Sequence != known.Sequence {
			known.WriteLock, known.changed = claim, time.Now()
		}
		// The stopwatch ends a claim that is dated ahead, as after ClickHouse's clock is set back.
		if time.Since(known.changed) < lengthOf(claim) {
			holder = known
		}
	}
	return holder
}

// leadsElsewhere reports whether a competitor has had a lease long after this reporter got
// its own. For a moment two can on one NATS, if that has just lost its data.
func (r *competitor) leadsElsewhere() bool { return r.Seen.Sub(r.first) > lengthOf(r.WriteLock) }

func lengthOf(claim store.WriteLock) time.Duration {
	return min(time.Duration(claim.Millis)*time.Millisecond, maxLength)
}

// claimsOf counts all the claims that some reporters have made.
func claimsOf(holders []store.WriteLock) (claims uint64) {
	for _, holder := range holders {
		claims += holder.Sequence
	}
	return claims
}
