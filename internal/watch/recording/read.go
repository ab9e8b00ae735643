// Package recording turns what kubectl printed, as a list or a watch, into evidence.
package recording

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/driftwindow/driftwindow/internal/controller"
	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/parallel"
	"github.com/driftwindow/driftwindow/internal/text"
)

// batchSize is how much evidence is handed to a sink at once.
const batchSize = 1000

// Read publishes a recording of a cluster, read from path or, for "-", from
// stdin, and then the periods that it covers. The same recording always gives
// the same evidence. What precedes a fault in the file is published all the same,
// and so is all but the entries that are dated in the future.
func Read(
	ctx context.Context, path string, stdin io.Reader, controlPlane string, controllers controller.Set, sink drift.Sink,
) (Uncertainty, error) {
	rec := newRecording(controlPlane, controllers)
	err := rec.read(ctx, path, stdin, sink)
	return rec.uncertainty(), err
}

// ReadList is Read for the objects of a cluster that list passes on, and that are current when it returns.
func ReadList(
	ctx context.Context, list func(each func(*kube.Object) error) error,
	controlPlane string, controllers controller.Set, sink drift.Sink,
) (Uncertainty, error) {
	rec := newRecording(controlPlane, controllers)
	var unlisted error // which is about no one entry
	err := rec.readAll(ctx, "the cluster", sink, func(each func(entry) error) error {
		unlisted = list(func(o *kube.Object) error { return each(entry{Object: o, size: len(o.Spec) + len(o.Status)}) })
		if unlisted != nil {
			return unlisted
		}
		return each(entry{Time: kube.Timestamp{At: time.Now().UTC()}, Type: watch.Bookmark, Object: &kube.Object{}})
	})
	return rec.uncertainty(), cmp.Or(unlisted, err)
}

func (r *recording) uncertainty() Uncertainty {
	uncertainty := r.untimed.Uncertainty
	uncertainty.NoEvents = len(r.last) > 0 && !r.hasEvents
	uncertainty.Clocks = r.recorder.ClockCorrections
	uncertainty.Clocks.ProviderTimes = r.providerClocks.Corrected()
	return uncertainty
}

func (r *recording) read(ctx context.Context, path string, stdin io.Reader, sink drift.Sink) error {
	name, input := "standard input", stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return fmt.Errorf("read the Kubernetes recording: %w", err)
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder; name the file that holds kubectl's output", path)
		}
		name, input = path, file
	}
	input, err := text.Open(input)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return r.readAll(ctx, name, sink, entriesOf(input))
}

func (r *recording) readAll(ctx context.Context, name string, sink drift.Sink, source entrySource) error {
	var (
		ready             []prepared
		entries           int
		refused           refusals
		stopped, unusable error
	)
	take := func(settled []entry) error {
		r.providerClocks.SetResolution(r.recorder.precision.stamps)
		for chunk := range slices.Chunk(settled, batchSize) {
			ready = slices.Grow(ready[:0], len(chunk))[:len(chunk)]
			parallel.Each(len(chunk), func(i int) { ready[i] = r.prepare(chunk[i]) })
			for _, p := range ready {
				err := r.add(p)
				if _, isFuture := errors.AsType[drift.FutureError](err); isFuture {
					refused.add(name, entries+1, p.Object, err)
				} else if err != nil {
					unusable = err
					return err
				}
				entries++
			}
			if len(r.facts) >= batchSize {
				stopped = r.publish(ctx, sink)
				if stopped != nil {
					return stopped
				}
			}
		}
		stopped = ctx.Err()
		return stopped
	}
	fault := readChunks(source, func(chunk []entry) error { return take(r.recorder.add(chunk)) })
	if stopped == nil && unusable == nil {
		fault = cmp.Or(take(r.recorder.release(true)), fault)
	}
	if stopped != nil {
		return stopped
	}
	r.dateHeldStates()
	for _, fact := range r.providers.evidence(r.controlPlane) {
		r.note(fact)
	}
	r.endSpan()
	if err := r.publish(ctx, sink); err != nil {
		return err
	}
	if fault == nil && entries > len(refused.named)+refused.more && !r.relevant && !r.hasAncestors {
		foreign := fmt.Errorf("%s holds no managed resource and no Event; try kubectl get managed -A -o json", name)
		return errors.Join(refused.err(), foreign)
	}
	return errors.Join(refused.err(), explainFault(name, entries, fault))
}

// explainFault words what ended the reading of a file after so many entries.
func explainFault(name string, entries int, fault error) error {
	var syntax *jsontext.SyntacticError
	switch {
	case fault == nil:
		return nil
	case errors.Is(fault, errEmpty):
		return fmt.Errorf("%s is empty; check the kubectl command that should have filled it", name)
	case errors.Is(fault, errTooLarge):
		fault = errTooLarge // without the decoder's words around it
	case errors.Is(fault, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s: entry %d is cut off; the file is truncated", name, entries+1)
	case errors.As(fault, &syntax):
		fault = fmt.Errorf("not valid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	return fmt.Errorf("%s: entry %d: %w", name, entries+1, fault)
}

// publish finishes the facts that have gathered, and hands them on.
func (r *recording) publish(ctx context.Context, sink drift.Sink) error {
	for facts := range slices.Chunk(r.facts, batchSize) {
		batch := make([]drift.Evidence, len(facts))
		parallel.Each(len(facts), func(i int) { batch[i] = facts[i]() })
		if err := sink(ctx, batch); err != nil {
			return err
		}
	}
	r.facts = nil
	return nil
}
