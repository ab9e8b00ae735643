package coverage

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// How far behind a source may be before it counts as silent. A watch reports
// every 15 seconds. CloudTrail delivers within about 15 minutes, and collectors
// report a period as read only after that.
const (
	watchLag = 2 * time.Minute
	trailLag = time.Hour
)

// failureLife is how long a failure stands without being repeated. A collector
// waits 90 seconds at most before it tries again, and the attempt takes time too.
const failureLife = 5 * time.Minute

func ordinaryLag(source drift.Source) time.Duration {
	if source == drift.SourceKubernetes {
		return watchLag
	}
	return trailLag
}

// A feed is all that was reported of one scope through one channel.
type feed struct {
	scope   drift.Scope
	channel drift.Channel
	// collectors are all that have reported, and retired is as in ExpectedCollectors.retired.
	collectors []string
	retired    time.Time

	read     drift.Spans
	lastRead drift.Evidence
	// listed is when a trail was looked at, whether or not it had anything.
	listed drift.Spans
	// lastGood is the report, of reading or of listing, that reaches furthest.
	lastGood drift.Evidence
	failures problems
	losses   problems
	// omissions are the losses that CloudTrail itself caused.
	omissions problems
}

// feedsOf groups the reports that had begun by a time, in the order of their scopes.
func feedsOf(evidence []drift.Evidence, until time.Time) []*feed {
	var reports []drift.Evidence
	for _, e := range evidence {
		if e.Coverage != nil && !e.Coverage.From.After(until) {
			reports = append(reports, e)
		}
	}
	slices.SortFunc(reports, func(a, b drift.Evidence) int {
		return cmp.Or(
			compareScopes(a.Coverage.Scope, b.Coverage.Scope),
			cmp.Compare(a.Origin.Channel, b.Origin.Channel),
			a.Coverage.Until.Compare(b.Coverage.Until),
			a.Origin.Arrived.Compare(b.Origin.Arrived),
			cmp.Compare(a.ID, b.ID),
			cmp.Compare(a.Origin.Collector, b.Origin.Collector),
		)
	})
	var feeds []*feed
	var f *feed
	for _, e := range reports {
		if f == nil || f.scope != e.Coverage.Scope || f.channel != e.Origin.Channel {
			f = &feed{scope: e.Coverage.Scope, channel: e.Origin.Channel}
			feeds = append(feeds, f)
		}
		if !slices.Contains(f.collectors, e.Origin.Collector) {
			f.collectors = append(f.collectors, e.Origin.Collector)
		}
		switch {
		case e.Coverage.Omission != "":
			f.omissions = append(f.omissions, e)
		case e.Coverage.Lost:
			f.losses = append(f.losses, e)
		case e.Coverage.Idle:
			f.listed, f.lastGood = f.listed.With(e.Coverage.Span), e
		case e.Coverage.Problem != "":
			f.failures = append(f.failures, e)
		default:
			f.read, f.lastRead, f.lastGood = f.read.With(e.Coverage.Span), e, e
		}
	}
	return feeds
}

// source describes the feed as it stood at a time.
func (f *feed) source(now time.Time) Source {
	s := Source{
		Scope: f.scope, Channel: f.channel, Collector: f.lastGood.Origin.Collector, State: Current, Retired: f.retired,
	}
	if len(f.read) > 0 {
		s.ReadSince, s.ReadUntil = f.read[0].From, drift.Earlier(f.lastRead.Coverage.Until, now)
		s.Caveat = f.lastRead.Coverage.Caveat
	}
	switch {
	case f.failing(now):
		last := f.failures[len(f.failures)-1]
		s.State, s.Problem, s.Collector = Failing, last.Coverage.Problem, last.Origin.Collector
	case f.channel == drift.ChannelFile:
		s.State = Imported
	case now.Sub(s.ReadUntil) <= ordinaryLag(f.scope.Source):
	case f.worked() && now.Sub(f.lastGood.Coverage.Until) <= ordinaryLag(f.scope.Source):
		s.State = Idle
	default:
		s.State = Silent
	}
	if !f.retired.IsZero() && (s.State == Silent || s.State == Failing) {
		s.State, s.Problem = Retired, ""
	}
	if s.State == Current || s.State == Idle {
		s.Backfill = f.backfill()
	}
	return s
}

// worked reports whether the scope was ever read or listed.
func (f *feed) worked() bool { return f.lastGood.Coverage != nil }

// failing reports whether the collector's last report was a failure.
func (f *feed) failing(now time.Time) bool {
	if len(f.failures) == 0 {
		return false
	}
	last, read := f.failures[len(f.failures)-1], f.lastGood
	if !f.worked() {
		// A queue never reports success, so only the end of its failures shows it.
		return now.Sub(drift.Later(last.Coverage.Until, last.Origin.Arrived)) <= failureLife
	}
	// What CloudTrail was read for trails the clock, so a recovery can end
	// before the failure does. Only its arrival shows that it came after.
	recovered := read.Origin.Arrived.After(last.Origin.Arrived) && !read.Origin.Backfill
	return !recovered && read.Coverage.Until.Before(now) && !read.Coverage.Until.After(last.Coverage.Until)
}

// problems are reports with a Problem, in the order of their ends.
type problems []drift.Evidence

// spans returns when the problems lasted, with a margin on both sides. A
// problem of one instant still takes up time, or it would vanish.
func (p problems) spans(margin time.Duration) drift.Spans {
	var spans drift.Spans
	for _, e := range p {
		until := drift.Later(e.Coverage.Until, e.Coverage.From.Add(time.Millisecond))
		spans = spans.With(drift.Span{From: e.Coverage.From.Add(-margin), Until: until.Add(margin)})
	}
	return spans
}

// during returns the last problem that was reported of a period.
func (p problems) during(span drift.Span) string {
	i := sort.Search(len(p), func(i int) bool { return !p[i].Coverage.Until.Before(span.Until) })
	if i == len(p) || i > 0 && p[i].Coverage.From.After(span.Until) {
		i--
	}
	return p[i].Coverage.Problem
}

func compareScopes(a, b drift.Scope) int {
	rank := func(s drift.Scope) int {
		if s.Source == drift.SourceKubernetes {
			return 0
		}
		return 1
	}
	return cmp.Or(
		cmp.Compare(rank(a), rank(b)),
		cmp.Compare(a.Source, b.Source),
		cmp.Compare(a.ControlPlane, b.ControlPlane),
		cmp.Compare(a.GroupKind, b.GroupKind),
		cmp.Compare(a.Account, b.Account),
		cmp.Compare(a.Region, b.Region),
	)
}
