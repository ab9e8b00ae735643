package serverclock

import (
	"net/http"
	"testing"
	"time"
)

// A machine has a clock that is off, and asks a server whose clock is right.
type machine struct {
	Clock
	t       *testing.T
	server  time.Time
	skew    time.Duration
	running time.Duration
}

func newMachine(t *testing.T, skew time.Duration) *machine {
	m := &machine{t: t, server: time.Date(2026, 3, 1, 9, 0, 0, 370e6, time.UTC), skew: skew}
	m.read = func() (time.Time, time.Duration) { return m.local(), m.running }
	return m
}

func (m *machine) local() time.Time { return m.server.Add(m.skew) }

func (m *machine) wait(d time.Duration) { m.server, m.running = m.server.Add(d), m.running+d }

func (m *machine) ask(status int, date time.Time) {
	_, _ = m.Measure(nil, func(*http.Request) (*http.Response, error) { //nolint:bodyclose // it has none
		m.wait(10 * time.Millisecond)
		return &http.Response{StatusCode: status, Header: http.Header{"Date": {date.Format(http.TimeFormat)}}}, nil
	})
}

func (m *machine) settle() {
	m.ask(http.StatusOK, m.server)
	for range 6 {
		if wait, needed := m.Due(); needed {
			m.wait(wait)
			m.ask(http.StatusOK, m.server)
		}
	}
	m.wait(time.Second)
}

// expect checks that the stated error holds the true time, and is no larger than most.
func (m *machine) expect(most time.Duration) {
	m.t.Helper()
	got, uncertain := m.Correct(m.local())
	if off := got.Sub(m.server).Abs(); off > uncertain || uncertain > most {
		m.t.Errorf("off by %s and said to be by %s, want at most %s", off, uncertain, most)
	}
}

func TestAnOffsetIsCorrected(t *testing.T) {
	for _, skew := range []time.Duration{0, 3 * time.Second, -3 * time.Second, 10 * time.Minute, -10 * time.Minute} {
		m := newMachine(t, skew)
		m.ask(http.StatusOK, m.server)
		m.expect(min(skew.Abs(), 510*time.Millisecond))
		m.settle()
		m.ask(http.StatusBadGateway, m.server.Add(time.Hour))
		m.expect(min(skew.Abs(), 2*agreement))
	}
}

func TestAStepIsCorrectedBeforeTheNextAnswer(t *testing.T) {
	for _, step := range []time.Duration{-10 * time.Minute, 10 * time.Minute} {
		m := newMachine(t, 0)
		began := m.local()
		m.settle()
		m.wait(time.Hour)
		m.ask(http.StatusOK, m.server)
		m.skew += step
		m.wait(time.Second)
		if got := m.Now(); !got.Equal(m.server) {
			t.Errorf("after a step of %s it is %s, want %s", step, got, m.server)
		}
		m.settle()
		m.expect(2 * agreement)
		if got, _ := m.Correct(began); !got.Equal(began) {
			t.Errorf("a time before the step moved by %s", got.Sub(began))
		}
	}
}

func TestSleepIsNotTakenForAStep(t *testing.T) {
	m := newMachine(t, 0)
	m.settle()
	m.server = m.server.Add(time.Hour)
	m.expect(time.Hour + time.Second)
	m.settle()
	m.expect(0)
}

func TestDriftIsFollowedAndKeepsTheOrder(t *testing.T) {
	m := newMachine(t, 5*time.Second)
	m.settle()
	last := m.Now()
	for range 1000 {
		m.wait(15 * time.Second)
		m.skew += 5 * time.Millisecond
		m.Now()
		m.settle()
		m.expect(2 * agreement)
		now := m.Now()
		if now.Before(last) {
			t.Fatalf("time ran back from %s to %s", last, now)
		}
		last = now
	}
}
