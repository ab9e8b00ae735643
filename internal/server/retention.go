package server

import (
	"cmp"
	"context"
	"time"
)

const day = 24 * time.Hour

// retain expires what is older than the retention, once a day, until ctx ends. It
// waits before it first looks, so that a mistyped flag can still be put right.
// Whatever the retention, it also sweeps the store.
func (svc *service) retain(ctx context.Context) {
	retention := svc.Retention
	var done time.Time
	for tick := time.Tick(min(cmp.Or(retention, time.Hour), time.Hour)); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		err := svc.store.Sweep(ctx)
		if err != nil && ctx.Err() == nil {
			svc.Log.Warn("cannot sweep the store yet", "error", err)
		}
		before := time.Now().UTC().Add(-retention).Truncate(min(retention, day))
		if retention == 0 || !before.After(done) {
			continue
		}
		rows, err := svc.pipeline.Expire(ctx, before)
		switch {
		case err == nil:
			done = before
			if rows > 0 {
				svc.Log.Info("expired what is older than --retention", "before", before, "rows", rows)
			}
		case ctx.Err() == nil:
			svc.Log.Warn("cannot apply --retention yet", "error", err)
		}
	}
}
