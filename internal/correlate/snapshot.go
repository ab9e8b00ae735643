package correlate

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// lateness is how far a snapshot stays behind, so that CloudTrail's usual delay
// does not make a resource start over.
const lateness = 30 * time.Minute

// A Snapshot stands for a resource's evidence before a Time. It only saves
// work, and holds under the rules of one Fingerprint.
type Snapshot struct {
	Time time.Time `json:"time"`
	// Horizon is the time before which incidents have ended for good.
	Horizon time.Time  `json:"horizon"`
	State   drift.JSON `json:"state"`
	// Coverage sums up what had been read of the time that State looks back on, and
	// what the cluster had said of the provider.
	Coverage string `json:"coverage"`
}

// cut returns the time of the next snapshot, or zero if there is none to take.
func (f *fold) cut(evidence []drift.Evidence, from *Snapshot) time.Time {
	if len(evidence) == 0 {
		return time.Time{}
	}
	newest := evidence[len(evidence)-1].Time
	if now := f.coverage.Now(f.Last.Resource.ControlPlane); !now.IsZero() {
		newest = drift.Earlier(newest, now)
	}
	cut := newest.Add(-lateness).Truncate(time.Second)
	if !cut.After(f.First) || from != nil && !cut.After(from.Time) {
		return time.Time{}
	}
	return cut
}

func (f *fold) snapshot(at time.Time) *Snapshot {
	state, err := json.Marshal(f.history, json.Deterministic(true))
	if err != nil {
		return nil // only text that is not UTF-8 gets here, and starting over is always right
	}
	return &Snapshot{Time: at, Horizon: f.Horizon, State: drift.JSON(state), Coverage: f.covered(at)}
}

func (f *fold) resume(from *Snapshot, evidence []drift.Evidence) bool {
	for _, e := range evidence {
		if e.Time.Before(from.Time) {
			return false
		}
	}
	if json.Unmarshal([]byte(from.State), &f.history) != nil {
		return false
	}
	f.prepare()
	f.Settings.forgetSince(from.Time)
	return !f.rules.Inferred.AnyOutdated(f.Lookups)
}

func (f *fold) covered(until time.Time) string {
	external := f.external()
	now := drift.Earlier(f.coverage.Now(f.Last.Resource.ControlPlane), until)
	return fmt.Sprint(now.UnixMilli(),
		f.watched.Gaps(drift.Span{From: f.Created, Until: until}).Duration(),
		f.coverage.Calls(external.Account, external.Region, external.Service).Gaps(f.Unread).Duration(),
		digest(f.Settings.summary(until)))
}
