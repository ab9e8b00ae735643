package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/ledger/signoff"
	"github.com/driftwindow/driftwindow/internal/store"
)

// statementTime limits how long batches wait for a period to be counted.
const statementTime = time.Minute

// SignOff records where a period stands, under the name in a request that gives only the
// signer, the note and the scope. If seen is not empty, the statement must have that digest.
// A request that repeats the period's last sign-off, with nothing changed since, returns that one.
func (p *Pipeline) SignOff(ctx context.Context, request signoff.SignOff, seen string) (signoff.SignOff, error) {
	unpin, err := p.pin(ctx)
	if err != nil {
		return signoff.SignOff{}, err
	}
	defer unpin()
	ctx = context.WithoutCancel(ctx)
	var (
		signed  signoff.SignOff
		refusal error // which is no reason to begin a new writer
	)
	// No revision or review comes between the counting and the recording, since they take turns.
	err = p.step(ctx, func(w *writer) error {
		if w.head.Recorrelation.Running() {
			refusal = ErrBusy
			return nil
		}
		if err := w.correlateDirty(ctx); err != nil {
			return err
		}
		signed, refusal = w.completeSignOff(ctx, request, seen)
		repeated := signed.ID != ""
		if refusal != nil || repeated {
			return nil //nolint:nilerr // A refusal is returned below, and must not end the writer.
		}
		signed.Time = w.stamp()
		signed.ID = drift.ShortHash(fmt.Sprint(signed.Time.UnixMilli()), signed.Digest())
		rows, err := store.WithLedgerRows([]signoff.SignOff{signed}, ledger.OfSignOff)
		if err != nil {
			return err
		}
		return w.record(ctx, store.Records{SignOffs: rows})
	})
	return signed, errors.Join(err, refusal)
}

// completeSignOff gives a request its statement, or else returns the sign-off that it repeats.
func (w *writer) completeSignOff(ctx context.Context, s signoff.SignOff, seen string) (_ signoff.SignOff, err error) {
	ctx, cancel := context.WithTimeout(ctx, statementTime)
	defer cancel()
	s.PeriodStatement, err = w.Store.PeriodStatement(ctx, s.Period, s.ControlPlane)
	if err != nil {
		return signoff.SignOff{}, err
	}
	isEmpty := s.Coverage.NothingWatched && s.Totals.Resources == 0 && s.Totals.Incidents == 0
	if s.ControlPlane != "" && isEmpty {
		return signoff.SignOff{}, signoff.ErrUnknownPlane
	}
	if seen != "" && seen != s.Digest() {
		return signoff.SignOff{}, signoff.ErrChanged
	}
	s.LastReview, err = w.Store.LastReview(ctx)
	if err != nil {
		return signoff.SignOff{}, err
	}
	earlier, err := w.Store.SignOffs(ctx, drift.Filter{From: s.Period.From, To: s.Period.Until})
	if err != nil {
		return signoff.SignOff{}, err
	}
	for _, e := range earlier {
		sameSigner := e.Reviewer == s.Reviewer && e.Authenticated == s.Authenticated
		if !sameSigner || e.Note != s.Note || e.Digest() != s.Digest() {
			continue
		}
		since, err := w.Store.ChangesSince(ctx, e, "", 1)
		if err != nil || !since.Count.Any() {
			return e, err
		}
		break
	}
	return s, nil
}
