package watch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A recording turns the entries of a file into evidence.
type recording struct {
	controlPlane string
	accounts     accounts
	configs      int // how many ProviderConfigs the accounts have learned
	providers    recordedProviders
	repeats      repeats
	// facts are yet to be redacted and named, which is done for many at once.
	facts     []func() drift.Evidence
	relevant  bool // it holds a managed resource or an Event
	hasEvents bool
	hasAbove  bool // it holds an ancestor
	ancestors pedigree

	last   map[string]sighting // by UID
	states map[sighting]bool
	events map[drift.Event]bool
	// clocks has the time that each kind has reached, for entries that have
	// none. kubectl watches one kind at a time, so kinds may follow each other.
	clocks map[string]time.Time
	dating dating

	recorder       recorderClock
	providerClocks providerClocks
	dated          map[string]time.Time // the latest time that its provider has written into a resource, by UID
	now            time.Time

	watched drift.Span // since the last break
	latest  time.Time
}

// A sighting tells a state of an object from a repeat of it. One is kept for
// every state in a file, so it is small and holds no pointer.
type sighting struct {
	fingerprint fingerprint // which covers the UID
	version     uint64
	at          int64 // in nanoseconds, and only where there is no version
	gone        bool
}

func newRecording(controlPlane string) *recording {
	return &recording{
		controlPlane: controlPlane,
		repeats:      newRepeats(),
		ancestors:    pedigree{},
		last:         map[string]sighting{},
		states:       map[sighting]bool{},
		events:       map[drift.Event]bool{},
		dated:        map[string]time.Time{},
		now:          now(),
		clocks:       map[string]time.Time{},
	}
}

func (r *recording) add(e prepared) error {
	e.Type = watch.EventType(strings.ToUpper(string(e.Type)))
	switch e.Type {
	case watch.Added, watch.Modified, watch.Deleted, watch.Bookmark, "":
	case watch.Error:
		r.endSpan()
		return nil
	default:
		return fmt.Errorf("%.40q is not a type of watch event", e.Type)
	}
	var providerError time.Duration
	if e.Object.isEvent() {
		providerError = r.providerClocks.correctEvent(e.Object)
	}
	if err := drift.RefuseFuture(e.date(), r.now); err != nil {
		return err
	}
	if at := e.Time.at; !at.IsZero() {
		if err := plausible(at); err != nil {
			return err
		}
		r.pass(at, e.Type != "")
	}
	if r.dating.full() {
		r.settle()
	}
	var err error
	switch o := e.Object; {
	case e.Type == watch.Bookmark:
	case o.isEvent():
		r.relevant, r.hasEvents = true, true
		err = r.addEvent(e, providerError)
	case isAWSConfig(o.group(), o.Kind):
		config := readConfig(o, r.controlPlane)
		r.accounts.learn(config)
		r.providers.addConfig(e.entry, config)
		r.configs++
	case e.above != nil:
		r.hasAbove = true
		err = r.addAncestor(e)
	case e.managed:
		r.relevant = true
		err = r.addResource(e)
	default:
		r.providers.add(e.entry)
	}
	if err != nil {
		return fmt.Errorf("%.80q: %w", e.Object.Kind+"/"+e.Object.Metadata.Name, err)
	}
	return nil
}

func (r *recording) addResource(e prepared) error {
	if e.Object.Metadata.UID == "" {
		return errors.New("it has no metadata.uid; pass what kubectl get prints, not a manifest")
	}
	if e.configs != r.configs { // it may have an account by now
		e.state, e.fault = reduce(e.Object, r.controlPlane, &r.accounts, r.repeats)
	}
	if e.fault != nil {
		return e.fault
	}
	s, uid := e.state, e.Object.Metadata.UID
	seen := sighting{fingerprint: s.fingerprint, version: s.draft.Version, gone: e.Type == watch.Deleted}
	if seen.version == 0 && !e.Time.at.IsZero() {
		seen.at = e.Time.at.UnixNano()
	}
	if r.states[seen] {
		return nil
	}
	r.states[seen] = seen.version != 0 || seen.at != 0

	last := r.last[uid]
	r.last[uid] = seen
	// A watch begins by calling all that exists added. What is really new has no past.
	hasPast := s.draft.Generation > 1 || s.draft.AtProvider != "" || s.draft.Synced != drift.Condition{}
	news := last.fingerprint != seen.fingerprint || last.gone != seen.gone || last.version > seen.version
	s.draft.Gone = seen.gone
	s.draft.Listed = e.Time.at.IsZero() || e.Type == "" || e.Type == watch.Added && hasPast
	s.draft.ClockErrorMillis = millis(e.clockError)
	before, known := r.dated[uid]
	r.dated[uid] = providerTime(&s.draft)
	justDated := known && e.Type == watch.Modified && r.dated[uid].After(before)
	r.providerClocks.correctResource(&s.draft, &e.Object.Metadata, justDated)

	at := e.Time.at
	if at.IsZero() {
		own, watching := endOfSecond(s.lastWritten()), e.Type == watch.Modified || e.Type == watch.Deleted
		if err := plausible(own); err != nil {
			return err
		}
		// The API server stamps managedFields at every write but a deletion.
		stamped := len(s.writers) > 0 && !seen.gone
		w := write{version: seen.version, own: own, watched: watching}
		w.dated = r.dating.moved(uid, own) || !hasPast && !watching || stamped
		if !stamped && news {
			w.held = new(s.observation())
		}
		r.dating.add(w)
		if !stamped {
			return nil
		}
		kind := s.draft.Resource.GroupKind()
		at = drift.Later(r.clocks[kind], own)
		r.clocks[kind] = at
		r.pass(at, watching)
	}
	if news {
		r.facts = append(r.facts, func() drift.Evidence { return s.observation().Evidence(at, drift.ChannelFile) })
	}
	return nil
}

// addAncestor takes in a composite, claim, deployer or source. It says nothing
// of when managed resources were watched.
func (r *recording) addAncestor(e prepared) error {
	first := e.above[0]
	uid := first.Resource.UID
	seen := sighting{
		fingerprint: digest([]byte(uid)), version: parseVersion(e.Object.Metadata.ResourceVersion),
		gone: e.Type == watch.Deleted,
	}
	if seen.version != 0 && r.states[seen] {
		return nil
	}
	r.states[seen] = true

	u := update{at: cmp.Or(e.Time.at, endOfSecond(lastMentioned(e.Object, first.Ancestor))), gone: seen.gone}
	if plausible(u.at) != nil {
		return nil //nolint:nilerr // it only leaves out detail
	}
	key := ancestorKey{uid, first.Role}
	if !e.Time.at.IsZero() && r.ancestors[key].at.Sub(u.at) > time.Second {
		delete(r.ancestors, ancestorKey{uid, drift.RoleInventory})
		delete(r.ancestors, key) // recordings were joined out of order
	}
	_, known := r.ancestors[key]
	u.listed = !known || e.Type == "" || e.Type == watch.Added
	return r.ancestors.news(u, e.above, drift.ChannelFile, func(fact drift.Evidence) error {
		r.note(fact)
		return nil
	})
}

// lastMentioned returns the latest time that an ancestor itself mentions.
func lastMentioned(o *object, a drift.Ancestor) time.Time {
	latest := drift.Later(o.Metadata.Created.at, o.Metadata.Deleting.at)
	for _, w := range o.Metadata.ManagedFields {
		latest = drift.Later(latest, w.Time.at)
	}
	var status resourceStatus
	_ = decodePart(o.Status, &status) // its other times will do
	for _, c := range status.Conditions {
		latest = drift.Later(latest, c.Since.at)
	}
	for _, s := range append(slices.Clip(a.Applied), *cmp.Or(a.Attempt, &drift.Sync{})) {
		latest = drift.Later(latest, drift.Later(s.Started, s.Finished))
	}
	return latest
}

func (r *recording) note(e drift.Evidence) {
	r.facts = append(r.facts, func() drift.Evidence { return e })
}

// settle publishes the states that have waited for a time.
func (r *recording) settle() {
	for w, at := range r.dating.settle() {
		r.pass(at, w.watched)
		if w.held != nil {
			r.facts = append(r.facts, func() drift.Evidence { return w.held.Evidence(at, drift.ChannelFile) })
		}
	}
}

// lastWritten returns the latest time that the resource itself mentions.
func (s state) lastWritten() time.Time {
	o := s.draft
	latest := o.Created
	for _, t := range []time.Time{o.Deleting, o.CreateAttempt, o.Ready.Since, o.Synced.Since, o.Async.Since} {
		latest = drift.Later(latest, t)
	}
	for _, w := range s.writers {
		latest = drift.Later(latest, w.Time.at)
	}
	return latest
}

func (r *recording) addEvent(e prepared, providerError time.Duration) error {
	// An Event of any reason tells the time. Its expiry does not.
	if own := endOfSecond(e.Object.lastSeen()); e.Time.at.IsZero() && e.Type != watch.Deleted && plausible(own) == nil {
		if version := parseVersion(e.Object.Metadata.ResourceVersion); version != 0 {
			r.dating.add(write{version: version, own: own, dated: true, event: true})
		}
	}
	event, ok := e.Object.event(r.controlPlane)
	if !ok || r.events[e.event] {
		return nil
	}
	r.events[e.event] = true

	at, happened := e.Time.at, endOfSecond(event.Last)
	// An added Event may be one that a watch found as it began, or began again.
	fresh := e.Type == watch.Added && !happened.Before(r.watched.From) && at.Sub(happened) < lateEvent
	if !at.IsZero() && (e.Type == watch.Modified || fresh || event.Last.IsZero()) {
		event.ClockErrorMillis = millis(e.clockError + arrivalError(providerError))
		r.note(event.Evidence(at, drift.ChannelFile))
		return nil
	}
	if err := plausible(happened); err != nil {
		return err
	}
	r.pass(happened, at.IsZero() && e.Type == watch.Modified)
	event.ClockErrorMillis = millis(providerError)
	r.note(foundLater(event, drift.ChannelFile))
	return nil
}

// pass notes a moment of the recording, and whether a watch is known to have
// been running then. The times in a list of objects say nothing of that.
func (r *recording) pass(at time.Time, watching bool) {
	r.latest = drift.Later(r.latest, at)
	r.providers.earliest = drift.Earlier(cmp.Or(r.providers.earliest, at), at)
	if watching {
		r.watched = r.watched.Hull(drift.Span{From: at, Until: at})
	}
}

// endSpan reports what was watched since the last break. A recording that is
// only a list covers the instant of its latest time.
func (r *recording) endSpan() {
	r.settle()
	if r.latest.IsZero() || !r.relevant {
		return
	}
	report := drift.Coverage{
		Scope: drift.Scope{Source: drift.SourceKubernetes, ControlPlane: r.controlPlane},
		Span:  r.watched,
	}
	if report.Until.IsZero() {
		report.Span = drift.Span{From: r.latest, Until: r.latest}
	}
	r.note(report.Evidence(drift.ChannelFile))
	r.watched, r.latest = drift.Span{}, time.Time{}
}

func plausible(at time.Time) error {
	if at.Year() < 2000 || at.Year() > 2200 {
		return errors.New("it has no time between the years 2000 and 2200")
	}
	return nil
}
