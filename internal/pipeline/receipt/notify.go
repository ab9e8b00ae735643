package receipt

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// repeatAfter is how soon a run that goes on is told again. The notice to another
// collector of the same name may have replaced its own.
const repeatAfter = 20 * time.Second

// notYetNotified returns the endings that their collectors have not just been told of.
func (r *receiver) notYetNotified(ended map[runKey]ending) map[runKey]ending {
	maps.DeleteFunc(r.notified, func(_ runKey, at time.Time) bool { return time.Since(at) > repeatAfter })
	news := maps.Clone(ended)
	maps.DeleteFunc(news, func(key runKey, _ ending) bool { return !r.notified[key].IsZero() })
	return news
}

// notify leaves a notice for each run that cannot go on.
func (r *receiver) notify(ctx context.Context, ended map[runKey]ending) error {
	if len(ended) == 0 {
		return nil
	}
	read, err := r.readByCollector(ctx)
	if err != nil {
		return err
	}
	for key, end := range ended {
		switch {
		case end.refused != nil:
			err = r.refuse(ctx, key, *end.refused)
		case end.source == bus.SourceImport: // which reads no notices
			r.Log.Error(problemImportLost, "collector", key.collector)
		default:
			r.Log.Warn("the store lacks evidence that a collector sent; asking it to read again",
				"collector", key.collector, "source", end.source)
			err = r.reportLoss(ctx, key, end.source, read[key.collector])
		}
		if err != nil {
			return err
		}
		r.notified[key] = time.Now()
	}
	return nil
}

// notifyAll tells every collector that NATS has lost its checkpoints.
func (r *receiver) notifyAll(ctx context.Context) error {
	sources, err := r.Store.RunSources(ctx)
	if err != nil || len(sources) == 0 {
		return err
	}
	r.Log.Warn("NATS has lost the collectors' checkpoints; asking them to go on from what ClickHouse holds")
	read, err := r.readByCollector(ctx)
	if err != nil {
		return err
	}
	for _, each := range sources {
		everyRun := runKey{collector: each.Collector}
		if err := r.reportLoss(ctx, everyRun, drift.Source(each.Source), read[each.Collector]); err != nil {
			return err
		}
	}
	return nil
}

func (r *receiver) refuse(ctx context.Context, key runKey, refused drift.Cluster) error {
	owner := r.bindings[key.collector].Cluster
	r.Log.Error("refused a second cluster's evidence",
		"error", drift.NameTakenError{ControlPlane: key.collector, Owner: owner, Refused: refused})
	if err := r.restoreBinding(ctx, key.collector); err != nil {
		return err
	}
	return r.saveNotice(ctx, key, drift.SourceKubernetes, bus.Loss{Owner: owner})
}

func (r *receiver) reportLoss(ctx context.Context, key runKey, source drift.Source, read []bus.Read) error {
	if source.IsAuditLog() {
		read = slices.DeleteFunc(slices.Clone(read), func(r bus.Read) bool { return r.Scope.Source != source })
		return r.saveNotice(ctx, key, source, bus.Loss{Read: read})
	}
	resources, err := r.Store.Existing(ctx, key.collector)
	if err != nil {
		return err
	}
	return r.saveNotice(ctx, key, source, bus.Loss{Resources: resources})
}

func (r *receiver) saveNotice(ctx context.Context, key runKey, source drift.Source, loss bus.Loss) error {
	checkpoints, err := r.Bus.Checkpoints(ctx, key.collector)
	if err != nil {
		return err
	}
	loss.Run = key.id
	return checkpoints.ReportLoss(ctx, source, loss)
}

// readByCollector returns the periods of audit logs that the store holds.
func (r *receiver) readByCollector(ctx context.Context) (map[string][]bus.Read, error) {
	reports, err := r.Store.Coverage(ctx)
	read := map[string][]bus.Read{}
	for _, e := range reports {
		if c := e.Coverage; c.Scope.Source.IsAuditLog() && c.Problem == "" {
			name := e.Origin.Collector
			read[name] = append(read[name], bus.Read{Channel: e.Origin.Channel, Scope: c.Scope, Span: c.Span})
		}
	}
	return read, err
}
