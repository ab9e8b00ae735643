package correlate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A history is what is remembered of a resource's evidence so far. It stays
// small however long the resource lives.
type history struct {
	Names names             `json:"names"`
	Above ancestry          `json:"above,omitzero"`
	Last  drift.Observation `json:"last"`
	// LastSeen is the time of Last, and Latest that of any Event as well.
	LastSeen time.Time `json:"lastSeen"`
	Latest   time.Time `json:"latest"`
	First    time.Time `json:"first"`
	Created  time.Time `json:"created"`
	Gone     time.Time `json:"gone,omitzero"`
	// Judged is the time from which the spec is known, so that calls can be judged.
	Judged time.Time `json:"judged"`
	// Exists means that there is or was an external resource, and Ready that it has been ready.
	Exists bool `json:"exists,omitzero"`
	Ready  bool `json:"ready,omitzero"`
	// Deleted means that a call or an Event shows the external resource to be deleted.
	Deleted bool `json:"deleted,omitzero"`

	Episodes []*episode `json:"episodes,omitempty"`
	Horizon  time.Time  `json:"horizon,omitzero"`

	// Written holds what calls have set and atProvider may not show yet.
	Written catalog.Settings `json:"written"`
	// Moved holds the values that atProvider left at the time MovedAt.
	Moved   map[catalog.Key]catalog.Value `json:"moved,omitempty"`
	MovedAt time.Time                     `json:"movedAt,omitzero"`
	// Parts holds what other resources declare of this one. Edited maps a
	// rule to the declared one out of which it was made.
	Parts  map[string]claim            `json:"parts,omitempty"`
	Edited map[catalog.Key]catalog.Key `json:"edited,omitempty"`

	// Excused is the time until which a spec change explains updates. Retracted
	// holds the declared values that it replaced before they were applied.
	Excused   time.Time                     `json:"excused,omitzero"`
	Retracted map[catalog.Key]catalog.Value `json:"retracted,omitempty"`
	// LateInitialized is when the provider last copied a value into the spec.
	LateInitialized time.Time `json:"lateInitialized,omitzero"`
	// Renamed is when the spec was last pointed at another external resource.
	Renamed time.Time `json:"renamed,omitzero"`
	// Former holds the names that it had until it was last Replaced by one of another name.
	Former   []string  `json:"former,omitempty"`
	Replaced time.Time `json:"replaced,omitzero"`
	// Restraints are the edits behind the pause and the management policies.
	Restraints map[string]drift.Edit `json:"restraints,omitempty"`
	// Blind is the last period in which the provider did not look. Halted is
	// when it stopped enforcing, if it has, and Resumed when it last began.
	Blind   drift.Span `json:"blind,omitzero"`
	Halted  time.Time  `json:"halted,omitzero"`
	Resumed time.Time  `json:"resumed,omitzero"`
	// Updating and Remaking are the starts of operations that may still run.
	Updating time.Time `json:"updating,omitzero"`
	Remaking time.Time `json:"remaking,omitzero"`
	// Wrote is the time of the provider's last call, and Understood says that all its effect is known.
	Wrote      time.Time `json:"wrote,omitzero"`
	Understood bool      `json:"understood,omitzero"`

	// Prompts are the answers that no incident has cited for good yet.
	Prompts []drift.Prompted `json:"prompts,omitempty"`

	// Settings are what the cluster says of the provider. Inferences are what this
	// resource shows of it, and Lookups what was taken from the others.
	Settings   clusterSettings  `json:"settings,omitempty"`
	Inferences []Inference      `json:"inferences,omitempty"`
	Lookups    []Lookup         `json:"lookups,omitempty"`
	Learner    principalLearner `json:"learner,omitzero"`
	Unnoticed  *unnoticedChange `json:"unnoticed,omitempty"`
	Streak     []time.Time      `json:"streak,omitempty"`
	Passes     passes           `json:"passes,omitempty"`

	Repeats  repeats   `json:"repeats,omitempty"`
	Counters []counter `json:"counters,omitempty"`
	// Explained counts the updates that are known without their Event.
	Explained int         `json:"explained,omitzero"`
	Loop      *drift.Loop `json:"loop,omitempty"`
	// RhythmSeconds is the time between the updates of a loop that the interval does not account for.
	RhythmSeconds float64 `json:"rhythmSeconds,omitzero"`

	// Unread and Unwatched span what the reported incidents would like to know.
	Unread    drift.Span `json:"unread,omitzero"`
	Unwatched drift.Span `json:"unwatched,omitzero"`
}

// A fold carries a history through more evidence.
type fold struct {
	history
	rules    Rules
	id       drift.ResourceID
	coverage *coverage.Map

	// These follow from the history.
	pace
	plane   Plane
	kind    catalog.Kind
	state   catalog.State
	claim   catalog.Claim
	watched drift.Spans
	// group and config are the subjects of the provider and of the ProviderConfig.
	group, config Subject

	incidents []drift.Incident
	matched   []string
}

// begin starts a history from the first observation, whose spec also holds for
// the time since it was last written.
func (f *fold) begin(evidence []drift.Evidence) bool {
	i := slices.IndexFunc(evidence, func(e drift.Evidence) bool {
		return e.Observation != nil && e.Observation.Resource.ID() == f.id
	})
	if i < 0 {
		return false
	}
	first := *evidence[i].Observation
	f.First = evidence[i].Time
	f.Created = drift.Earlier(cmp.Or(first.Created, f.First), f.First)
	f.Judged = drift.Later(f.Created, drift.Earlier(specWritten(first, f.First), f.First))
	f.Exists = first.Ready.True()
	f.Last, f.Last.AtProvider = first, ""
	f.prepare()
	f.noteCreation(first.CreateAttemptTime())
	return true
}

// prepare derives what a snapshot leaves out.
func (f *fold) prepare() {
	resource := f.Last.Resource
	f.plane, f.kind = f.rules.plane(resource.ControlPlane), f.rules.Catalog.Kind(resource)
	f.watched = f.coverage.Watched(resource.ControlPlane, resource.GroupKind())
	f.read()
	f.Written.Values, f.Written.IDs = made(f.Written.Values), made(f.Written.IDs)
	f.Parts, f.Edited, f.Restraints = made(f.Parts), made(f.Edited), made(f.Restraints)
	f.Settings = made(f.Settings)
}

func made[K comparable, V any](m map[K]V) map[K]V {
	if m == nil {
		return map[K]V{}
	}
	return m
}

// read derives the settings of the last observation.
func (f *fold) read() {
	f.group, f.config = groupSubject(f.Last), configSubject(f.Last)
	f.state = f.kind.State(f.Last)
	f.claim = f.kind.Claim(f.state)
}

func (f *fold) external() drift.External { return f.kind.External(f.Last, f.Names.identity()) }

// async reports whether the provider announces an update when it starts it, as
// upjet does, and not when it is done.
func (f *fold) async() bool {
	return f.Last.Async.Status != "" || strings.HasSuffix(f.Last.Resource.Group(), ".upbound.io")
}

// deleting reports whether the control plane is taking the resource away.
func (f *fold) deleting() bool { return !f.Last.Deleting.IsZero() || !f.Gone.IsZero() }

// orphaning reports whether deleting the managed resource leaves the real one.
func (f *fold) orphaning() bool { return f.Last.Orphan || f.Last.Paused || !f.Last.Allows("Delete") }

// declared returns the value that the control plane wants a setting to have.
func (f *fold) declared(key catalog.Key) catalog.Value {
	if key == catalog.Exists {
		return catalog.Present
	}
	if _, edited := f.Edited[key]; edited && f.kind.ByID() && !f.state.Declared.Has(key) {
		return catalog.Absent
	}
	return f.state.Declared.Get(key)
}

// expire ends the episodes whose end no evidence will show.
func (f *fold) expire(now time.Time) {
	for _, ep := range f.open() {
		if quiet, ok := f.quiet(ep); ok && now.After(quiet.Until) && len(f.watched.Gaps(quiet)) == 0 {
			end := *ep.Presumed
			if !end.Exact && quiet.From.After(end.Latest) {
				end.Latest = quiet.From // it may have failed and been retried unseen
			}
			f.end(ep, end)
		}
	}
	if !f.Remaking.IsZero() && f.Last.Ready.True() && !f.Last.Failing() && now.After(f.Remaking.Add(f.reach)) {
		f.Remaking = time.Time{}
	}
	if suspects := f.suspects(); len(suspects) > 0 && now.After(suspects[len(suspects)-1].Attempt.Add(f.slack)) {
		f.findLoop()
	}
}

// quiet returns the watched poll interval after which an episode's presumed end
// is taken as true, if there is one to wait for.
func (f *fold) quiet(ep *episode) (drift.Span, bool) {
	if ep.Presumed == nil || !f.Halted.IsZero() || !f.Remaking.IsZero() && !f.Last.Ready.True() {
		return drift.Span{}, false
	}
	from := drift.Later(drift.Later(ep.Touched, ep.Attempt), f.Resumed)
	for _, watched := range f.watched {
		if from = drift.Later(from, watched.From); !watched.Until.Before(from.Add(f.reach)) {
			break
		}
	}
	return drift.Span{From: from, Until: from.Add(f.reach)}, true
}

// retire reports and forgets the incidents that no later evidence can touch.
func (f *fold) retire(now time.Time) {
	horizon := drift.Instant(drift.Earlier(now.Add(-3*f.reach), f.loopHorizon(now)))
	if !horizon.After(f.Horizon) {
		return
	}
	f.Horizon = horizon
	if slices.ContainsFunc(f.Episodes, func(ep *episode) bool { return ep.End != nil && ep.End.Latest.Before(horizon) }) {
		for _, group := range f.groups() {
			if end := group.end(); end != nil && end.Latest.Before(horizon) {
				f.report(group, now)
				if end.Outcome == drift.Reverted && group.unannounced() {
					f.Explained++
				}
				f.drop(group...)
			}
		}
	}
	if f.Halted.IsZero() {
		maps.DeleteFunc(f.Parts, func(_ string, c claim) bool { return !c.Until.IsZero() && c.Until.Before(horizon) })
	}
	// Rules and tags come and go without end; what is gone need not be remembered.
	if len(f.Written.Values) > 256 && len(f.Episodes) == 0 {
		gone := func(key catalog.Key) bool {
			return f.Written.Get(key) == catalog.Absent && f.state.Observed.Get(key) != catalog.Present
		}
		maps.DeleteFunc(f.Written.IDs, func(_ string, key catalog.Key) bool { return gone(key) })
		maps.DeleteFunc(f.Edited, func(key, _ catalog.Key) bool { return gone(key) })
		maps.DeleteFunc(f.Written.Values, func(key catalog.Key, _ catalog.Value) bool { return gone(key) })
	}
}
