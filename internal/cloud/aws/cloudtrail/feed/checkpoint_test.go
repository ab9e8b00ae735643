package feed

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func noon() time.Time { return time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC) }

func TestTallyNeverHidesAFile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var listed []logFile
		var done hourDigest
		read := map[logFile]bool{}
		for round := range 10 {
			// Files come in any order of name and time, and some expire or are overwritten.
			listed = slices.DeleteFunc(listed, func(logFile) bool { return random.IntN(20) == 0 })
			for range random.IntN(3) {
				key := fmt.Sprint(random.IntN(50))
				listed = slices.DeleteFunc(listed, func(f logFile) bool { return f.key == key })
				written := noon().Add(time.Duration(round-random.IntN(3)) * time.Second)
				listed = append(listed,
					logFile{object: object{key: key}, etag: fmt.Sprint(random.Int()), written: written})
			}
			for _, f := range done.unread(listed) {
				read[f] = true
			}
			done = hourDigest{Files: len(listed), Sum: sumOf(listed)}
			if i := slices.IndexFunc(listed, func(f logFile) bool { return !read[f] }); i >= 0 {
				t.Fatalf("%+v was never read", listed[i])
			}
		}
	}
}

func TestSentIsBoundedAndKnowsWhatItForgot(t *testing.T) {
	s := sent{Events: map[string]int64{}}
	at := func(i int) time.Time { return noon().Add(time.Duration(i/7) * time.Second) }
	for i := range 2 * maxSent {
		s.add(fmt.Sprint(i), at(i))
	}
	s = s.since(s.fits())
	if n := len(s.Events); n > maxSent || n < maxSent-7 {
		t.Errorf("remembers %d events, want just under %d", n, maxSent)
	}
	for i := range 2 * maxSent {
		if got, want := s.has(fmt.Sprint(i)), !at(i).Before(s.From); got != want {
			t.Fatalf("has the event of %s = %t, but is complete from %s", at(i), got, s.From)
		}
	}
}

func TestLossesAreBoundedAndNeverForgotten(t *testing.T) {
	var p progress
	var losses drift.Spans
	for i := range 3 * maxLostSpans {
		at := noon().Add(time.Duration(i*37%200) * time.Hour)
		span := drift.Span{From: at, Until: at.Add(time.Minute)}
		p.lose(span)
		losses = losses.With(span)
	}
	if forgotten := losses.Without(p.Lost); len(p.Lost) > maxLostSpans || len(forgotten) > 0 {
		t.Errorf("keeps %d spans, and has forgotten %v", len(p.Lost), forgotten)
	}
}
