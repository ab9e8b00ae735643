package watch

import (
	"cmp"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// lateEvent is the age past which an Event is not news, whatever the clocks' skew.
const lateEvent = time.Minute

// eventFields are those of an Event, in core/v1 and in events.k8s.io/v1.
type eventFields struct {
	Reason drift.Reason `json:"reason"`
	Time   timestamp    `json:"eventTime"`
	Series struct {
		Count int       `json:"count"`
		Last  timestamp `json:"lastObservedTime"`
	} `json:"series"`

	Involved reference `json:"involvedObject"`
	Count    int       `json:"count"`
	First    timestamp `json:"firstTimestamp"`
	Last     timestamp `json:"lastTimestamp"`

	Regarding       reference `json:"regarding"`
	DeprecatedCount int       `json:"deprecatedCount"`
	DeprecatedFirst timestamp `json:"deprecatedFirstTimestamp"`
	DeprecatedLast  timestamp `json:"deprecatedLastTimestamp"`
}

// isEvent goes by shape, since the items of a list of Events name no kind.
func (o *object) isEvent() bool { return cmp.Or(o.Involved, o.Regarding) != reference{} }

func (o *object) firstSeen() timestamp {
	return cmp.Or(o.First, o.DeprecatedFirst, o.Time, o.Metadata.Created)
}

func (o *object) lastSeen() time.Time {
	return cmp.Or(o.Series.Last, o.Last, o.DeprecatedLast, o.firstSeen()).at
}

// event reduces an Event, if it bears on drift. The message is left out, since
// it may quote secrets.
func (o *object) event(controlPlane string) (drift.Event, bool) {
	switch o.Reason {
	case drift.ReasonUpdated, drift.ReasonCreated, drift.ReasonDeleted, drift.ReasonCannotUpdate,
		drift.ReasonCannotCreate:
	default:
		return drift.Event{}, false
	}
	about := cmp.Or(o.Involved, o.Regarding)
	return drift.Event{
		Resource: drift.Resource{
			ControlPlane: controlPlane, APIVersion: about.APIVersion, Kind: about.Kind,
			Namespace: about.Namespace, Name: about.Name, UID: about.UID,
		},
		Name:   o.Metadata.Name,
		Reason: o.Reason,
		Count:  max(1, o.Series.Count, o.Count, o.DeprecatedCount),
		First:  o.firstSeen().at.Truncate(time.Second),
		Last:   o.lastSeen().Truncate(time.Second),
	}, about.UID != ""
}

// foundLater returns an Event that was not seen as it happened. Its evidence is
// the same however often it is found.
func foundLater(e drift.Event, via drift.Channel) drift.Evidence {
	e.Listed = true
	return e.Evidence(endOfSecond(e.Last), via)
}
