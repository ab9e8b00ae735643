package correlate_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// The simulator plays a queue, its provider, a collector and the people who
// meddle with them. It shares no code with the rules, and knows what really happened.

const (
	queueURL = "https://sqs.eu-west-1.amazonaws.com/" + account + "/orders"
	exists   = "(exists)"
	owner    = "tags[owner]"
)

// An attribute is a setting under the names that the call and the two providers give it.
type attribute struct{ call, upjet, classic string }

func attributes() []attribute {
	return []attribute{
		{"VisibilityTimeout", "visibilityTimeoutSeconds", "visibilityTimeout"},
		{"MessageRetentionPeriod", "messageRetentionSeconds", "messageRetentionPeriod"},
	}
}

// An exposure is a true window of one setting.
type exposure struct {
	setting    string
	start, end time.Time
	outcome    drift.Outcome
	calls      []string
	// seen means that the provider came upon it, under watch and with no spec change to apply.
	seen bool
	// masked means that its setting was declared anew, so that the spec explains the difference.
	masked bool
}

type world struct {
	rand    *rand.Rand
	classic bool
	poll    time.Duration
	now     time.Time
	agenda  []appointment
	serial  int

	actual, declared map[string]int // AWS, and the spec
	shown            map[string]int // atProvider
	object           drift.Observation
	denied, busy     bool
	unapplied        time.Time // until when a spec change may account for an update
	committed        bool      // and not yet taken up
	nextPoll         int
	updates          drift.Event
	unsent           bool
	watchedSince     time.Time // zero while the collector is down
	downSince        time.Time

	evidence  []drift.Evidence
	exposures []*exposure
	log       []string
}

type appointment struct {
	at time.Time
	do func()
}

// simulate returns a history of some twenty polls.
func simulate(seed uint64) *world {
	w := &world{rand: rand.New(rand.NewPCG(seed, 1)), now: origin(), watchedSince: origin()}
	w.classic, w.poll = w.rand.IntN(3) == 0, []time.Duration{time.Minute, 10 * time.Minute}[w.rand.IntN(2)]
	w.declared = map[string]int{exists: 1, owner: 1, attributes()[0].upjet: 60, attributes()[1].upjet: 600}
	w.actual = map[string]int{}
	w.object = drift.Observation{
		Resource: managed("sqs.aws.upbound.io/v1beta1", "Queue", "orders"), Created: w.now, Generation: 1,
	}
	if w.classic {
		w.object.Resource.APIVersion = "sqs.aws.crossplane.io/v1beta1"
	}
	w.updates = drift.Event{Resource: w.object.Resource, Name: "orders.1", Reason: drift.ReasonUpdated}
	w.wrote()
	w.publish()
	w.reconcileIn(50 * time.Millisecond)

	at := w.poll / 2
	for range 1 + w.rand.IntN(8) {
		at += 3*time.Second + w.within([]time.Duration{5 * time.Second, w.poll, 4 * w.poll}[w.rand.IntN(3)])
		w.after(at, w.meddle)
	}
	w.after(at+w.poll, w.collectorUp)
	for end := w.now.Add(at + 5*w.poll); len(w.agenda) > 0 && w.agenda[0].at.Before(end) || w.busy; {
		next := w.agenda[0]
		w.agenda, w.now = w.agenda[1:], next.at
		next.do()
	}
	w.now = w.now.Add(time.Second)
	w.heartbeat()
	return w
}

func (w *world) within(d time.Duration) time.Duration {
	return time.Duration(w.rand.Int64N(int64(d))).Truncate(time.Millisecond)
}

func (w *world) after(d time.Duration, do func()) {
	at := w.now.Add(d)
	i, _ := slices.BinarySearchFunc(w.agenda, at, func(a appointment, t time.Time) int {
		return cmp.Or(a.at.Compare(t), -1)
	})
	w.agenda = slices.Insert(w.agenda, i, appointment{at, do})
}

func (w *world) say(format string, args ...any) {
	w.log = append(w.log, fmt.Sprintf("%10s ", w.now.Sub(origin()))+fmt.Sprintf(format, args...))
}

// fresh returns a value that no setting has had.
func (w *world) fresh() int {
	w.serial++
	return 1000 + w.serial
}

func (w *world) meddle() {
	if !w.object.Deleting.IsZero() {
		return
	}
	setting := []string{attributes()[0].upjet, attributes()[1].upjet, owner}[w.rand.IntN(3)]
	switch n := w.rand.IntN(40); {
	case n < 16:
		w.byHand(setting, w.fresh())
	case n < 20:
		w.byHand(setting, w.declared[setting])
	case n < 22:
		w.byHand(exists, 0)
	case n < 26:
		w.commit(setting, w.fresh())
	case n < 29:
		w.commit(setting, cmp.Or(w.actual[setting], w.fresh()))
	case n < 32:
		w.say("paused=%v", !w.object.Paused)
		w.object.Paused = !w.object.Paused
		w.publish()
		w.reconcileIn(20 * time.Millisecond)
	case n < 34:
		w.denied = !w.denied
		w.say("denied=%v", w.denied)
	case n < 35:
		w.say("policies change")
		if w.object.Policies == nil {
			w.object.Policies = []string{"Observe", "Create", "Delete"}
		} else {
			w.object.Policies = nil
		}
		w.publish()
		w.reconcileIn(20 * time.Millisecond)
	case n < 39 && !w.watchedSince.IsZero():
		w.say("collector down")
		w.heartbeat()
		w.watchedSince, w.downSince = time.Time{}, w.now
		w.after(time.Second+w.within(3*w.poll), w.collectorUp)
	case n == 39 && !w.object.Paused && !w.denied && !w.object.Failing():
		w.say("managed resource deleted")
		w.object.Deleting = w.now.Truncate(time.Second)
		w.publish()
		w.reconcileIn(20 * time.Millisecond)
	}
}

func (w *world) byHand(setting string, value int) {
	if w.actual[exists] == 0 {
		return
	}
	w.say("by hand: %s=%d", setting, value)
	id := w.write(person("oncall@example.com"), map[string]int{setting: value})
	if value == w.declared[setting] {
		w.close(drift.Undone, setting)
		return
	}
	i := slices.IndexFunc(w.exposures, func(x *exposure) bool { return x.setting == setting && x.end.IsZero() })
	if i < 0 {
		i, w.exposures = len(w.exposures), append(w.exposures, &exposure{setting: setting, start: w.now})
	}
	w.exposures[i].calls = append(w.exposures[i].calls, id)
}

func (w *world) commit(setting string, value int) {
	if value == w.declared[setting] {
		return
	}
	w.say("from Git: %s=%d", setting, value)
	w.declared[setting] = value
	if value == w.actual[setting] {
		w.close(drift.Adopted, setting)
	}
	for _, x := range w.exposures {
		x.masked = x.masked || x.setting == setting
	}
	w.object.Generation++
	w.unapplied, w.committed = w.now.Add(2*w.poll), true
	w.wrote()
	w.publish()
	w.reconcileIn(20 * time.Millisecond)
}

func (w *world) wrote() {
	w.object.Writers = []drift.Writer{
		{Manager: "argocd-controller", Time: w.now.Truncate(time.Second), Fields: []string{"forProvider.tags.owner"}},
	}
}

func (w *world) close(outcome drift.Outcome, settings ...string) {
	for _, x := range w.exposures {
		if x.end.IsZero() && slices.Contains(settings, x.setting) {
			x.end, x.outcome = w.now, outcome
		}
	}
}

// write changes AWS, and logs the calls as CloudTrail would.
func (w *world) write(actor drift.Actor, values map[string]int) (id string) {
	maps.Copy(w.actual, values)
	log := func(name string, request, response object) {
		id = fmt.Sprintf("%016x", w.rand.Uint64())
		call := drift.Call{
			EventID: id, Source: "sqs.amazonaws.com", Name: name, Account: account, Region: region, Actor: actor,
			Request: request.json(), Response: response.json(),
		}
		w.evidence = append(w.evidence, call.Evidence(w.now.Truncate(time.Second), drift.ChannelLookup))
	}
	set := object{}
	for _, a := range attributes() {
		if value, ok := values[a.upjet]; ok {
			set[a.call] = strconv.Itoa(value)
		}
	}
	if value, ok := values[exists]; ok && value == 0 {
		log("DeleteQueue", object{"queueUrl": queueURL}, nil)
		return id
	} else if ok {
		log("CreateQueue", object{"queueName": "orders", "attributes": set}, object{"queueUrl": queueURL})
		return id
	}
	if len(set) > 0 {
		log("SetQueueAttributes", object{"queueUrl": queueURL, "attributes": set}, nil)
	}
	if value, ok := values[owner]; ok {
		log("TagQueue", object{"queueUrl": queueURL, "tags": object{"owner": fmt.Sprint("team-", value)}}, nil)
	}
	return id
}

func (w *world) reconcileIn(d time.Duration) {
	w.nextPoll++
	turn := w.nextPoll
	w.after(d, func() {
		if turn == w.nextPoll && !w.busy && !w.object.Gone {
			w.reconcile()
		}
	})
}

func (w *world) reconcile() {
	o := &w.object
	if o.Paused {
		o.Synced = drift.Condition{Status: "False", Reason: "ReconcilePaused", Since: w.now.Truncate(time.Second)}
		w.publish()
		return
	}
	w.reconcileIn(w.poll*95/100 + w.within(w.poll/10))
	if w.committed {
		w.unapplied, w.committed = w.now.Add(2*w.poll), !o.Allows("Update")
	}
	diff := maps.Clone(w.declared)
	maps.DeleteFunc(diff, func(setting string, value int) bool { return w.actual[setting] == value })
	switch {
	case !o.Deleting.IsZero():
		o.Ready = drift.Condition{Status: "False", Reason: "Deleting"}
		w.publish()
		w.operate(func() {
			if w.actual[exists] == 1 {
				w.write(controlPlane(), map[string]int{exists: 0})
			}
			w.close(drift.Removed, slices.Collect(maps.Keys(w.declared))...)
			o.Gone = true
			w.publish()
		})
	case w.actual[exists] == 0:
		w.say("provider creates")
		w.notice(exists)
		o.CreateAttempt, o.ExternalName = w.now.Truncate(time.Second), queueURL
		w.publish()
		o.Ready = drift.Condition{Status: "False", Reason: "Creating"}
		w.publish()
		w.operate(func() {
			w.write(controlPlane(), maps.Clone(w.declared))
			w.close(drift.Reverted, slices.Collect(maps.Keys(w.declared))...)
		})
	case len(diff) > 0 && o.Allows("Update"):
		w.update(diff)
	default:
		w.shown, o.Ready, o.Synced = maps.Clone(w.actual), drift.Condition{Status: "True"},
			drift.Condition{Status: "True"}
		if !w.classic {
			o.Async = drift.Condition{Status: "True"}
			w.notice(slices.Collect(maps.Keys(diff))...)
		}
		w.publish()
	}
}

func (w *world) update(diff map[string]int) {
	o, settings := &w.object, slices.Sorted(maps.Keys(diff))
	w.say("provider updates %v, denied=%v", settings, w.denied)
	if !w.classic {
		w.notice(settings...)
	}
	w.shown, o.Ready = maps.Clone(w.actual), drift.Condition{Status: "True"}
	if !o.Failing() {
		o.Synced = drift.Condition{Status: "True"}
	}
	if !w.classic {
		if !o.Failing() {
			w.after(w.within(6*time.Millisecond), w.announce) // Events come by another watch
		}
		w.after(3*time.Millisecond, w.publish)
	}
	denied := w.denied
	w.operate(func() {
		if w.classic {
			w.notice(settings...)
		}
		if denied || w.actual[exists] == 0 {
			if w.unapplied.After(w.now) {
				w.unapplied = w.now.Add(2 * w.poll)
			}
			o.Synced = drift.Condition{Status: "False", Reason: "ReconcileError", Since: w.now.Truncate(time.Second)}
			if w.classic {
				w.serial++
				w.emit(drift.Event{
					Resource: o.Resource, Name: "orders.2", Reason: drift.ReasonCannotUpdate, Count: w.serial,
					First: w.now,
				}.Evidence(w.now, drift.ChannelWatch))
			} else {
				o.Async = drift.Condition{Status: "False"}
			}
			w.publish()
			w.after(0, func() { w.reconcileIn(w.poll / 2) })
			return
		}
		w.write(controlPlane(), diff)
		w.close(drift.Reverted, settings...)
		if w.classic {
			o.Synced = drift.Condition{Status: "True"}
			w.announce()
			w.publish()
		}
	})
}

// operate lets a call to AWS take its time, and then has the provider look again.
func (w *world) operate(done func()) {
	w.busy = true
	w.after(50*time.Millisecond+w.within(1500*time.Millisecond), func() {
		w.busy = false
		w.reconcileIn(30 * time.Millisecond)
		done()
	})
}

func (w *world) notice(settings ...string) {
	for setting, value := range w.declared {
		if setting != exists && w.actual[setting] != value && !slices.ContainsFunc(w.exposures, func(x *exposure) bool {
			return x.setting == setting && x.end.IsZero()
		}) {
			w.unapplied = w.now.Add(2 * w.poll)
		}
	}
	for _, x := range w.exposures {
		if x.end.IsZero() && !x.masked && slices.Contains(settings, x.setting) && !w.watchedSince.IsZero() &&
			w.now.After(w.unapplied) {
			x.seen = true
		}
	}
}

func (w *world) announce() {
	w.updates.Count++
	w.updates.First, w.updates.Last = cmp.Or(w.updates.First, w.now.Truncate(time.Second)), w.now.Truncate(time.Second)
	w.unsent = w.watchedSince.IsZero()
	w.emit(w.updates.Evidence(w.now, drift.ChannelWatch))
}

func (w *world) fields(values map[string]int) object {
	fields := object{"region": region, "tags": object{"owner": fmt.Sprint("team-", values[owner])}}
	for _, a := range attributes() {
		if w.classic {
			fields[a.classic] = values[a.upjet]
		} else {
			fields[a.upjet] = values[a.upjet]
		}
	}
	return fields
}

func (w *world) observation() drift.Observation {
	o := w.object
	o.ForProvider = w.fields(w.declared).json()
	if status := (object{}); w.shown != nil {
		if !w.classic {
			status = w.fields(w.shown)
		}
		status["url"], status["arn"] = queueURL, "arn:aws:sqs:"+region+":"+account+":orders"
		o.AtProvider = status.json()
	}
	return o
}

// publish reports the object if it has changed, as the collector does.
func (w *world) publish() {
	o := w.observation()
	for _, e := range slices.Backward(w.evidence) {
		if last := e.Observation; last != nil {
			same := *last
			same.Version, same.Listed, same.Synced.Since = o.Version, false, o.Synced.Since
			if reflect.DeepEqual(same, o) {
				return
			}
			break
		}
	}
	w.serial++
	o.Version = uint64(w.serial)
	w.emit(o.Evidence(w.now, drift.ChannelWatch))
}

func (w *world) emit(e drift.Evidence) {
	if !w.watchedSince.IsZero() {
		w.evidence = append(w.evidence, e)
		w.heartbeat()
	}
}

func (w *world) heartbeat() {
	if !w.watchedSince.IsZero() {
		w.evidence = append(w.evidence, watchedFor(w.watchedSince, w.now))
	}
}

func (w *world) collectorUp() {
	if !w.watchedSince.IsZero() {
		return
	}
	w.say("collector up")
	w.watchedSince = w.now
	if w.unapplied.After(w.downSince) {
		w.unapplied = w.now.Add(2 * w.poll) // a list does not say when the spec changed
	}
	if listed := w.updates; w.unsent {
		listed.Listed, w.unsent = true, false
		w.evidence = append(w.evidence,
			listed.Evidence(drift.Earlier(listed.Last.Add(time.Second), w.now), drift.ChannelWatch))
	}
	o := w.observation()
	w.serial++
	o.Listed, o.Version = true, uint64(w.serial)
	w.emit(o.Evidence(w.now, drift.ChannelWatch))
}
