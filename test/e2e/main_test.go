// Package e2e tests the built programs together, in the sandbox, against the
// times that the emulator noted.
package e2e

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/test/aws"
	"github.com/driftwindow/driftwindow/test/sandbox"
)

func TestMain(m *testing.M) {
	embedded.Engine() // The search for secrets opens the reporter's ClickHouse.
	sandbox.Quiet()
	expect.MostlyWaiting(3)
	m.Run()
}

// A world is a sandbox with the product running in it.
type world struct {
	*sandbox.Sandbox
	reporter  *sandbox.Reporter
	collector *sandbox.Process
	nats      *tap
}

func start(t *testing.T) *world {
	t.Helper()
	w := sandboxed(t, sandbox.Options{
		Poll: 3 * time.Second, Trail: aws.TrailOptions{Delay: time.Second, PageSize: 8, ThrottleEvery: 13},
	})
	var err error
	w.reporter, err = w.Serve(t.Context(), "127.0.0.1:0", "--log-level=debug")
	expect.OK(t, err)
	w.nats = tapNATS(t, w.DataDir())
	w.collect(t)
	return w
}

// sandboxed returns a world in which the product is yet to be started.
func sandboxed(t *testing.T, opts sandbox.Options) *world {
	t.Helper()
	opts.Bin = os.Getenv("SANDBOX_BIN")
	if opts.Bin == "" {
		t.Fatal("SANDBOX_BIN is not set: run make test, or set it to the folder with the built programs")
	}
	box, err := sandbox.Start(t.Context(), opts)
	expect.OK(t, err)
	t.Cleanup(box.Stop)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(box.LogEnds())
		}
	})
	return &world{Sandbox: box}
}

func (w *world) collect(t *testing.T) {
	t.Helper()
	var err error
	w.collector, err = w.Collect(t.Context(), w.reporter, "--log-level=debug")
	expect.OK(t, err)
}

// catchUp waits until the reporter has stored all that has happened so far.
func (w *world) catchUp(t *testing.T) {
	t.Helper()
	now := time.Now()
	expect.OK(t, w.Until(t.Context(), func() error {
		return w.reporter.Knows(t.Context(), now, drift.SourceKubernetes, drift.SourceCloudTrail)
	}))
	// A batch stores its coverage before its incidents. A later heartbeat shows that it is done.
	now = time.Now()
	expect.OK(t,
		w.Until(t.Context(), func() error { return w.reporter.Knows(t.Context(), now, drift.SourceKubernetes) }))
}

// A truth is what the emulator noted of a drift: the call that began it and the
// one that ended it, if any has.
type truth struct{ change, end aws.Call }

// truthOf finds a person's first write on a target. If ends, it waits for the next write.
func (w *world) truthOf(t *testing.T, target string, ends bool) truth {
	t.Helper()
	var found truth
	expect.OK(t, w.Until(t.Context(), func() error {
		writes := w.Cloud.Writes(target)
		i := slices.IndexFunc(writes, func(c aws.Call) bool { return c.By != aws.Provider() })
		switch {
		case i < 0:
			return fmt.Errorf("nobody has changed %s", target)
		case !ends:
			found = truth{change: writes[i]}
		case i+1 == len(writes):
			return fmt.Errorf("the change to %s still stands", target)
		default:
			found = truth{writes[i], writes[i+1]}
		}
		return nil
	}))
	return found
}

// check reports how an incident departs from the truth.
func (want truth) check(in drift.Incident) error {
	var wrong []error
	edge := func(name string, e drift.Edge, moment time.Time) {
		if moment.Before(e.Earliest) || moment.After(e.Latest) {
			wrong = append(wrong, fmt.Errorf("the %s, %s to %s, does not hold %s", name, e.Earliest, e.Latest, moment))
		}
		if e.Span().Duration() > time.Second {
			wrong = append(wrong,
				fmt.Errorf("the %s is %s wide, though CloudTrail has its second", name, e.Span().Duration()))
		}
	}
	edge("start", in.Window.Start, want.change.Time)
	if (in.Window.End == nil) != want.end.Time.IsZero() {
		wrong = append(wrong, fmt.Errorf("the end is %v, and the true one %s", in.Window.End, want.end.Time))
	} else if in.Window.End != nil {
		edge("end", *in.Window.End, want.end.Time)
	}
	if by := want.change.By; in.Actor == nil || in.Actor.Name != by.SessionName || in.Actor.ARN != by.ARN() {
		wrong = append(wrong, fmt.Errorf("the actor is %+v, not %s", in.Actor, by.ARN()))
	}
	if len(in.Changes) != 1 || in.Changes[0].EventID != want.change.ID {
		wrong = append(wrong, fmt.Errorf("the changes are %+v, not the one call %s", in.Changes, want.change.ID))
	}
	return errors.Join(wrong...)
}

// incident checks, once the reporter has caught up, that a resource has exactly
// one incident and that it agrees with the truth.
func (w *world) incident(t *testing.T, r sandbox.Resource, outcome drift.Outcome, want truth) drift.Incident {
	t.Helper()
	w.catchUp(t)
	incidents, err := w.reporter.List(t.Context(), r)
	expect.OK(t, err)
	if len(incidents) != 1 {
		t.Fatalf("%s/%s has %d incidents, want 1:\n%s",
			r.Kind, r.Name, len(incidents), w.run(t, "incidents", "--name", r.Name))
	}
	in := incidents[0]
	if err := want.check(in); err != nil || in.Outcome != outcome {
		t.Errorf("the outcome is %s, want %s; %v\n%s", in.Outcome, outcome, err, w.run(t, "explain", in.ID))
	}
	return in
}

// run returns all that a reporter command prints.
func (w *world) run(t *testing.T, args ...string) string {
	t.Helper()
	out, err := w.Command(t.Context(), "reporter", append(args, "--url", w.reporter.URL)...).CombinedOutput()
	if err != nil {
		t.Fatalf("reporter %v: %v\n%s", args, err, out)
	}
	return string(out)
}
