package review

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/server/access"
)

// Retraction returns the context's principal's retraction of an import, if they may make
// it and give a reason. The typed name is used only without sign-in.
func (svc *Service) Retraction(ctx context.Context, name, reason, typedName string) (drift.Retraction, error) {
	p := access.From(ctx)
	if !p.ReviewsAll() {
		return drift.Retraction{}, fmt.Errorf("%w: a retraction can revise any control plane's incidents, "+
			"so it takes a reviewer with unrestricted access", ErrForbidden)
	}
	// The reason and the name have the limits of a review's.
	j, err := Judgement{Verdict: drift.FalsePositive, Note: reason, Reviewer: typedName}.by(p)
	if err != nil {
		return drift.Retraction{}, err
	}
	if j.Note == "" {
		return drift.Retraction{}, fmt.Errorf("%w: give the reason why the import is wrong", ErrInvalid)
	}
	if err := svc.checkOwnChanges(ctx, p, j, name); err != nil {
		return drift.Retraction{}, err
	}
	return drift.Retraction{
		Import: drift.Import{Name: name}, Reviewer: j.Reviewer, Authenticated: p.Authenticated, Reason: j.Note,
	}, nil
}

// checkOwnChanges refuses to retract what an incident rests on that the reviewer could
// not clear, since withdrawing it would clear it too.
func (svc *Service) checkOwnChanges(ctx context.Context, p access.Principal, j Judgement, name string) error {
	retracted, err := svc.opts.Store.Retractions(ctx)
	if err != nil || retracted.Named(name) != nil {
		return err // the pipeline refuses a second retraction
	}
	wrong, err := svc.opts.Store.Import(ctx, name, retracted)
	if err != nil {
		return err
	}
	return svc.opts.Store.Each(ctx, drift.Filter{}, func(in drift.Incident) error {
		refusal := svc.independent(ctx, p, j, in)
		if !errors.Is(refusal, ErrOwnChange) && !errors.Is(refusal, ErrForbidden) {
			return refusal
		}
		rests, err := svc.restsOn(ctx, in, wrong, retracted)
		if err != nil || !rests {
			return err
		}
		return fmt.Errorf("an incident rests on this import: %w", refusal)
	})
}

// restsOn reports whether an incident cites a fact whose only standing copy is an import's.
func (svc *Service) restsOn(
	ctx context.Context, in drift.Incident, wrong drift.Import, retracted drift.Retractions,
) (bool, error) {
	ids := make([]string, len(in.Evidence))
	for i, citation := range in.Evidence {
		ids[i] = citation.ID
	}
	copies, err := svc.opts.Store.Copies(ctx, ids)
	if err != nil {
		return false, err
	}
	remaining := map[string]bool{}
	for _, e := range copies {
		if !wrong.Brought(e.Origin) && retracted.Of(e.Origin) == nil {
			remaining[e.ID] = true
		}
	}
	isLost := func(e drift.Evidence) bool { return wrong.Brought(e.Origin) && !remaining[e.ID] }
	return slices.ContainsFunc(copies, isLost), nil
}
