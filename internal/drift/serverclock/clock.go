// Package serverclock tells a server's time from the local one. It measures the offset
// between the two by the Date header of the server's answers.
package serverclock

import (
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// agreement is the offset below which clocks count as the same.
	agreement = 250 * time.Millisecond
	// minStep is the least change of the local clock that counts as a step.
	minStep = 100 * time.Millisecond
	// driftRatio is how slowly clocks drift apart: NTP slews by one part in 2,000 at most.
	driftRatio = 2000
	// maxHold is the largest correction across which corrected times keep their order.
	maxHold = 3 * time.Second
	// maxPeriods bounds the history of offsets.
	maxPeriods = 1000
)

// A Clock follows one server's. The zero value is the local clock until it has
// seen an answer. It is safe for concurrent use.
type Clock struct {
	// read returns the wall clock and the monotonic one. Tests set it.
	read func() (time.Time, time.Duration)

	mu    sync.Mutex
	epoch time.Time
	// wall and elapsed are the last reading.
	wall    time.Time
	elapsed time.Duration
	// The server was ahead by low to high when it last answered.
	low, high time.Duration
	answered  time.Time
	// maybeSlept is how far the wall clock has jumped ahead since. If the machine
	// slept, it was right to.
	maybeSlept time.Duration
	periods    []period
	latest     time.Time // of the corrected times so far
}

// A period is a stretch of local time with one offset.
type period struct {
	from   time.Time
	offset time.Duration
	// floor keeps a small correction from putting later events before earlier ones.
	floor time.Time
}

// Now returns the server's time.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, _ := c.correct(c.tick())
	return now
}

// Correct returns the server's time at a local one, and how far off that may be
// either way. Where the clocks agree, it returns the time as it is, and zero.
func (c *Clock) Correct(local time.Time) (time.Time, time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tick()
	return c.correct(local)
}

func (c *Clock) correct(local time.Time) (time.Time, time.Duration) {
	if len(c.periods) == 0 {
		return local, 0
	}
	i := len(c.periods) - 1
	for i > 0 && c.periods[i].from.After(local) {
		i--
	}
	at, uncertain := local.Add(c.periods[i].offset), c.maybeSlept
	if offset := c.offset(); offset != 0 {
		uncertain += max(offset-c.low, c.high-offset)
	}
	if held := c.periods[i].floor.Sub(at); held > 0 && held <= maxHold {
		at, uncertain = c.periods[i].floor, uncertain+held
	}
	if at.After(c.latest) {
		c.latest = at
	}
	return at, uncertain
}

// Offset returns how far the server is ahead, or zero if the clocks agree.
func (c *Clock) Offset() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tick()
	return c.offset()
}

func (c *Clock) offset() time.Duration {
	if len(c.periods) == 0 {
		return 0
	}
	return c.periods[len(c.periods)-1].offset
}

// tick reads the local clock. A step shows against the monotonic clock, and so
// is made up for at once, not at the server's next answer.
func (c *Clock) tick() time.Time {
	wall, elapsed := c.readLocal()
	step, last := wall.Sub(c.wall)-(elapsed-c.elapsed), c.wall
	c.wall, c.elapsed = wall, elapsed
	if len(c.periods) > 0 && step.Abs() >= minStep {
		c.low, c.high, c.answered = c.low-step, c.high-step, c.answered.Add(step)
		c.maybeSlept += max(step, 0)
		c.begin(last.Add(step), c.offset()-step)
	}
	return wall
}

func (c *Clock) readLocal() (time.Time, time.Duration) {
	if c.read != nil {
		return c.read()
	}
	now := time.Now()
	if c.epoch.IsZero() {
		c.epoch = now
	}
	return now.UTC().Round(0), now.Sub(c.epoch)
}

func (c *Clock) begin(from time.Time, offset time.Duration) {
	if len(c.periods) == maxPeriods {
		c.periods = slices.Delete(c.periods, 1, 2) // the first dates the start of a long watch
	}
	c.periods = append(c.periods, period{from, offset, c.latest})
}

// Measure makes a request, and learns the server's time from a successful answer.
// An error page may be a proxy's.
func (c *Clock) Measure(r *http.Request, do func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	c.mu.Lock()
	_, sent := c.readLocal()
	c.mu.Unlock()
	response, err := do(r)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		return response, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		c.learn(date, sent)
	}
	return response, nil
}

// learn narrows the offset by one answer, whose date is cut to the second and
// was taken at some time during the request.
func (c *Clock) learn(date time.Time, sent time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.tick()
	low := date.Sub(now)
	high := low + time.Second + c.elapsed - sent
	first := len(c.periods) == 0
	if drift := now.Sub(c.answered) / driftRatio; !first && low <= c.high+drift && high >= c.low-drift {
		low, high = max(low, c.low-drift), min(high, c.high+drift)
	}
	since := c.answered
	c.low, c.high, c.answered, c.maybeSlept = low, high, now, 0

	offset := c.offset()
	switch {
	case low <= agreement && high >= -agreement:
		offset = 0
	case offset == 0 || offset < low-minStep || offset > high+minStep:
		offset = (low + (high-low)/2).Round(time.Millisecond)
	}
	if first || offset != c.offset() {
		c.begin(since, offset)
	}
}

// Due returns when to make a request that narrows the offset, if one is needed:
// just as the server's second is thought to turn, which halves what is uncertain.
func (c *Clock) Due() (wait time.Duration, needed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	server := c.tick().Add(c.low + (c.high-c.low)/2)
	if c.maybeSlept > 0 {
		return 0, true
	}
	settled := c.high-c.low <= agreement || c.low >= -agreement && c.high <= agreement
	return server.Truncate(time.Second).Add(time.Second).Sub(server), len(c.periods) > 0 && !settled
}

// Transport wraps another, and measures by all its requests.
func (c *Clock) Transport(next http.RoundTripper) http.RoundTripper { return transport{c, next} }

type transport struct {
	clock *Clock
	next  http.RoundTripper
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	return t.clock.Measure(r, t.next.RoundTrip)
}

// WrappedRoundTripper lets client-go find the connections, to close them.
func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }
