// Package lease lets one reporter at a time hold a role, by records in NATS JetStream.
package lease

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/parallel"
)

// ErrNotHeld means that another replica holds the lease, or may by now.
var ErrNotHeld = errors.New("this reporter does not hold the lease")

// ErrOtherDatabase means that the holder is at work on another database.
var ErrOtherDatabase = errors.New("the reporter that leads on this NATS has another ClickHouse")

// A Lease lets one replica at a time do something. Its holder writes a record to
// JetStream again and again, and another may take over once the record has stayed
// unchanged for its length. Each goes by its own stopwatch, so clocks may differ.
type Lease struct {
	// Database names what the holder works on, and is set before any use. Replicas
	// that took turns on different ones would each keep a part of the record.
	Database string
	// Worker, if set before any use, makes a holder that cannot work hand the lease to a
	// replica that can. While there is none it keeps the lease, which so does not go to and fro.
	Worker Worker

	subject leaseSubject
	name    string
	length  time.Duration
	log     *slog.Logger
	warn    rate.Sometimes

	mu      sync.Mutex
	term    uint64
	until   time.Time // when the last renewal may have run out
	standby bool
	// pins counts the callers of Pin, and open is closed while they need not wait.
	pins int
	open chan struct{}
}

// A Worker tells whether a replica can do what the lease is for.
type Worker struct {
	// Failing reports whether the holder has been unable to work for a while. It must not block.
	Failing func() bool
	// Try is asked of a standby before it takes over from a failing holder.
	Try func(context.Context) error
}

// New returns a lease on a role, under a name that no other process has.
func New(b *bus.Bus, role, name string, length time.Duration) *Lease {
	return &Lease{
		subject: leaseSubject{bus: b, subject: leasePrefix + role}, name: name, length: length,
		log: b.Log().With("lease", role), warn: rate.Sometimes{Interval: 30 * time.Second}, open: make(chan struct{}),
	}
}

// Name returns the name under which this replica claims the lease.
func (l *Lease) Name() string { return l.name }

// Term tells this holding of the lease from earlier ones, between which another
// may have held it. It fails with ErrNotHeld at once after a freeze.
func (l *Lease) Term() (uint64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !time.Now().Before(l.until) {
		return 0, ErrNotHeld
	}
	return l.term, nil
}

// Standby reports whether a replica of this one held the lease when NATS last answered.
func (l *Lease) Standby() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.standby
}

// Lapsed reports whether this replica is in a term that it has not been able to renew.
func (l *Lease) Lapsed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.until.IsZero() && !time.Now().Before(l.until)
}

// Pin waits until the lease is held, having asked its holder for it if need be.
// Until unpin is called, it is handed to nobody who asks.
func (l *Lease) Pin(ctx context.Context) (unpin func(), err error) {
	var open chan struct{}
	l.locked(func() { l.pins, open = l.pins+1, l.open })
	unpin = func() { l.locked(func() { l.pins-- }) }
	select {
	case <-open:
		return unpin, nil
	case <-ctx.Done():
		unpin()
		return nil, errors.Join(ErrNotHeld, ctx.Err())
	}
}

// Hold waits for the lease, calls work, and gives the lease up once that has
// returned. Its context ends when another has the lease or asks for it. Hold fails
// only with ErrOtherDatabase, or when ctx ends.
func (l *Lease) Hold(ctx context.Context, work func(context.Context)) error {
	if err := l.win(ctx); err != nil {
		return err
	}
	term, end := context.WithCancel(ctx)
	defer end()
	// What is under way at the end of a term is finished under the lease.
	keeping, stop := context.WithCancel(context.WithoutCancel(ctx))
	var keeper sync.WaitGroup
	keeper.Go(func() { l.keep(keeping, end) })
	work(term)
	stop()
	keeper.Wait()
	l.release(context.WithoutCancel(ctx))
	return nil
}

func (l *Lease) win(ctx context.Context) error {
	var seen uint64
	since := time.Now()
	for {
		c, err := l.subject.last(ctx)
		if err == nil {
			renewed := seen != 0 && c.sequence != seen
			if c.sequence != seen {
				seen, since = c.sequence, time.Now()
			}
			free := c.Holder == "" || c.Holder == l.name || time.Since(since) > c.length()
			foreign := c.Database != l.Database
			var wanted bool
			l.locked(func() { l.standby, wanted = !free && !foreign, l.pins > 0 })
			switch {
			case free:
				c.Next, c.Offered = "", false
				err = l.claim(ctx, c)
				if err == nil {
					l.locked(func() { l.term++; close(l.open) })
					return nil
				}
			case foreign && renewed: // one that is not renewed may be from before a restore
				return ErrOtherDatabase
			case c.Next == "" && (wanted || c.Offered && l.canWork(ctx)):
				c.Next = l.name
				err = l.subject.replace(ctx, c)
			}
		}
		goOn := l.pause(ctx, err)
		if !goOn {
			return ctx.Err()
		}
	}
}

// keep renews the lease until ctx ends or another has the lease. While NATS is
// away the term goes on, since a record that is still there proves nobody took it.
func (l *Lease) keep(ctx context.Context, end func()) {
	renewed := time.Now()
	for err := error(nil); l.pause(ctx, err); {
		var c leaseRecord
		c, err = l.subject.last(ctx)
		if err != nil {
			continue
		}
		if c.Holder != l.name {
			l.locked(func() { l.until, l.standby = time.Time{}, c.Holder != ""; l.shut() })
			end()
			return
		}
		failing := l.Worker.Failing != nil && l.Worker.Failing()
		if failing && c.Next != "" {
			// Its work may hang for minutes, so neither that nor a pin is waited for.
			l.log.Warn("handing the lease to a replica that can work", "replica", c.Next)
			end()
			l.release(ctx)
			l.locked(func() { l.standby = true })
			return
		}
		l.locked(func() {
			if c.Next != "" && l.pins == 0 {
				l.shut()
				end()
			}
		})
		if time.Since(renewed) >= l.length/5 || c.Offered != failing {
			c.Offered = failing
			err = l.claim(ctx, c)
			if err == nil {
				renewed = time.Now()
			}
		}
	}
}

// canWork is bounded, since a standby must go on watching the lease's record.
func (l *Lease) canWork(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	return l.Worker.Try != nil && l.Worker.Try(ctx) == nil
}

// claim takes or renews the lease. The holder stops a fifth short of its length,
// counted from before the write, so that it stops before any other begins.
func (l *Lease) claim(ctx context.Context, c leaseRecord) error {
	until := time.Now().Add(l.length - l.length/5)
	c.Holder, c.Seconds, c.Database = l.name, l.length.Seconds(), l.Database
	err := l.subject.replace(ctx, c)
	if err == nil {
		l.locked(func() { l.until = until })
	}
	return err
}

// release hands the lease to whoever asked for it. Should that fail, it runs out.
func (l *Lease) release(ctx context.Context) {
	l.locked(func() { l.until = time.Time{}; l.shut() })
	for err := errLeaseChanged; errors.Is(err, errLeaseChanged); {
		var c leaseRecord
		c, err = l.subject.last(ctx)
		if err != nil || c.Holder != l.name {
			return
		}
		c.Holder, c.Next, c.Offered = c.Next, "", false
		err = l.subject.replace(ctx, c)
	}
}

// shut makes later callers of Pin wait for the next term.
func (l *Lease) shut() {
	select {
	case <-l.open:
		l.open = make(chan struct{})
	default:
	}
}

func (l *Lease) locked(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
}

// pause waits between two looks at the lease's record, and reports whether to go on.
func (l *Lease) pause(ctx context.Context, failed error) bool {
	if failed != nil && !errors.Is(failed, errLeaseChanged) && ctx.Err() == nil {
		l.warn.Do(func() { l.log.Warn("cannot reach the lease in NATS; retrying", "error", bus.Explain(failed)) })
	}
	return parallel.Sleep(ctx, min(l.length/10, 250*time.Millisecond))
}
