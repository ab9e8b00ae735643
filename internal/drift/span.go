package drift

import (
	"slices"
	"sort"
	"time"
)

// A Span is a period of time.
type Span struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// Duration returns the span's length.
func (s Span) Duration() time.Duration { return s.Until.Sub(s.From) }

// Overlaps reports whether the spans share a moment.
func (s Span) Overlaps(o Span) bool { return !s.From.After(o.Until) && !o.From.After(s.Until) }

// Hull returns the shortest span that holds both. A zero span holds nothing.
func (s Span) Hull(o Span) Span {
	switch {
	case s.Until.IsZero():
		return o
	case o.Until.IsZero():
		return s
	}
	return Span{Earlier(s.From, o.From), Later(s.Until, o.Until)}
}

// Spans is a set of moments, as spans that are sorted and apart.
type Spans []Span

// With returns the set with a span added.
func (s Spans) With(add Span) Spans {
	if add.Until.Before(add.From) {
		return s
	}
	first, end := s.overlapping(add)
	if first < end {
		add = add.Hull(Span{s[first].From, s[end-1].Until})
	}
	return slices.Concat(s[:first], Spans{add}, s[end:])
}

// Gaps returns the parts of a span that are not in the set.
func (s Spans) Gaps(within Span) Spans {
	var gaps Spans
	from := within.From
	first, end := s.overlapping(within)
	for _, held := range s[first:end] {
		if held.From.After(from) {
			gaps = append(gaps, Span{from, held.From})
		}
		from = held.Until
	}
	if from.Before(within.Until) {
		gaps = append(gaps, Span{from, within.Until})
	}
	return gaps
}

// Without returns the moments of the set that are not in another.
func (s Spans) Without(other Spans) Spans {
	if len(other) == 0 {
		return slices.Clone(s)
	}
	var rest Spans
	for _, span := range s {
		rest = append(rest, other.Gaps(span)...)
	}
	return rest
}

// Duration returns the total length, in which no moment counts twice.
func (s Spans) Duration() time.Duration {
	var total time.Duration
	for _, span := range s {
		total += span.Duration()
	}
	return total
}

func (s Spans) overlapping(span Span) (first, end int) {
	first = sort.Search(len(s), func(i int) bool { return !s[i].Until.Before(span.From) })
	end = sort.Search(len(s), func(i int) bool { return s[i].From.After(span.Until) })
	return first, max(first, end)
}

// Earlier returns the earlier of two times.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
