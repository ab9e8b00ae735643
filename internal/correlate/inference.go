package correlate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// MaxRounds bounds how often resources are correlated again for each other's
// inferences. Accounts bear on principals and those on delays, so four are enough.
const MaxRounds = 8

// An Inference is what one resource's evidence shows about its provider, and so
// about the other resources of its API group or ProviderConfig. It has one of an
// Account, a Caller and a delay.
type Inference struct {
	ControlPlane string `json:"controlPlane"`
	drift.ProviderKey

	// Account is one in which the ProviderConfig has resources.
	Account string `json:"account,omitempty"`
	// Caller made the calls of a creation or update by the control plane. Stated
	// means that the flags or the cluster name it anyway.
	Caller
	Stated bool `json:"stated,omitzero"`
	// DelaySeconds is a time in which the provider did not poll. If that is longer
	// than its stated interval, Period says when it was.
	DelaySeconds int64 `json:"delaySeconds,omitzero"`
	Period       int64 `json:"period,omitzero"`
}

func (i Inference) delay() time.Duration { return time.Duration(i.DelaySeconds) * time.Second }

// BearsOn reports whether the inference can move a window of a time or later, in a
// result that rests on a lookup.
func (i Inference) BearsOn(l Lookup, since time.Time) bool {
	t := principals
	switch {
	case i.Stated, i.DelaySeconds > 0 && i.Period+1 < periodOf(since):
		return false
	case i.DelaySeconds > 0:
		t = delays
	case i.Account != "":
		t = accounts
	}
	_, key := l.parts()
	return key == keyOf(t, providerSubject(i.ControlPlane, i.ProviderKey))
}

// Inferred sums up the inferences of all resources. It depends on which there are,
// not on their order. The nil Inferred has none.
type Inferred struct {
	inferences map[Subject]map[Inference]bool
	answers    map[lookupKey]answer
}

// A topic is one sort of inference.
type topic string

const (
	accounts   topic = "accounts"
	principals topic = "principals"
	delays     topic = "delays"
)

// A lookupKey is a topic and a subject, with a space between.
type lookupKey string

func keyOf(t topic, subject Subject) lookupKey { return lookupKey(string(t) + " " + string(subject)) }

// An answer is what the inferences of one topic and subject come to.
type answer struct {
	accounts []string
	callers  []Caller
	// usualDelay estimates an interval that is not known, and longest holds the
	// delays of each period that disprove a stated one.
	usualDelay time.Duration
	longest    map[int64]time.Duration

	digest string // empty if all the above are
}

func (a answer) longestNear(t time.Time) time.Duration {
	period := periodOf(t)
	return max(a.longest[period-1], a.longest[period], a.longest[period+1])
}

// Add takes in inferences, and reports whether that changes any answer.
func (k *Inferred) Add(inferences ...Inference) (changed bool) {
	if k.inferences == nil {
		k.inferences, k.answers = map[Subject]map[Inference]bool{}, map[lookupKey]answer{}
	}
	for _, inference := range inferences {
		subject := providerSubject(inference.ControlPlane, inference.ProviderKey)
		if k.inferences[subject][inference] {
			continue
		}
		k.inferences[subject] = made(k.inferences[subject])
		k.inferences[subject][inference] = true
		all := slices.Collect(maps.Keys(k.inferences[subject]))
		for t, a := range map[topic]answer{accounts: accountsOf(all), principals: callersOf(all), delays: delaysOf(all)} {
			if len(a.accounts)+len(a.callers)+len(a.longest) > 0 || a.usualDelay > 0 {
				a.digest = digest(fmt.Sprint(a.accounts, a.callers, a.usualDelay, a.longest))
			}
			changed = changed || a.digest != k.answers[keyOf(t, subject)].digest
			k.answers[keyOf(t, subject)] = a
		}
	}
	return changed
}

func (k *Inferred) answer(key lookupKey) answer {
	if k == nil {
		return answer{}
	}
	return k.answers[key]
}

func accountsOf(inferences []Inference) (a answer) {
	for _, i := range inferences {
		if i.Account != "" {
			a.accounts = append(a.accounts, i.Account)
		}
	}
	slices.Sort(a.accounts)
	return a
}

// callersOf returns the callers that are shown to be the provider, besides the stated
// ones. One without Crossplane's user agent counts only if there is no other, as
// when a deployment overrides the agent.
func callersOf(inferences []Inference) answer {
	var callers []Caller
	usual := func(i Inference) bool { return i.Stated || i.Channel == drift.ToolCrossplane }
	anyUsual := slices.ContainsFunc(inferences, usual)
	for _, i := range inferences {
		if i.Principal != "" && !i.Stated && (usual(i) || !anyUsual) {
			callers = append(callers, i.Caller)
		}
	}
	slices.SortFunc(callers, func(a, b Caller) int {
		return cmp.Or(cmp.Compare(a.Principal, b.Principal), cmp.Compare(a.Channel, b.Channel))
	})
	return answer{callers: callers}
}

func delaysOf(inferences []Inference) (a answer) {
	// A change may come just before a poll, so few delays say little of the interval.
	const enough = 3
	samples := 0
	for _, i := range inferences {
		switch {
		case i.Period != 0:
			a.longest = made(a.longest)
			a.longest[i.Period] = max(a.longest[i.Period], i.delay())
		case i.DelaySeconds > 0:
			samples, a.usualDelay = samples+1, max(a.usualDelay, i.delay())
		}
	}
	if samples < enough {
		a.usualDelay = 0
	}
	return a
}

// A Lookup records that a result rests on an answer of the Inferred: a digest of
// the answer, a space, and what was looked up.
type Lookup string

func (l Lookup) parts() (digest string, _ lookupKey) {
	digest, key, _ := strings.Cut(string(l), " ")
	return digest, lookupKey(key)
}

// Outdated reports whether the answer has changed since the lookup was made.
func (k *Inferred) Outdated(l Lookup) bool {
	then, key := l.parts()
	return k.answer(key).digest != then
}

// AnyOutdated reports whether a result that rests on lookups must be derived again.
func (k *Inferred) AnyOutdated(lookups []Lookup) bool {
	return slices.ContainsFunc(lookups, k.Outdated)
}

// inferred returns what all resources show, and notes that the result rests on it.
func (f *fold) inferred(t topic, subject Subject) answer {
	key := keyOf(t, subject)
	a := f.rules.Inferred.answer(key)
	if lookup := Lookup(a.digest + " " + string(key)); !slices.Contains(f.Lookups, lookup) {
		f.Lookups = append(f.Lookups, lookup)
	}
	return a
}

func (f *fold) infer(inference Inference) {
	inference.ControlPlane = f.Last.Resource.ControlPlane
	if !slices.Contains(f.Inferences, inference) {
		f.Inferences = append(f.Inferences, inference)
	}
}
