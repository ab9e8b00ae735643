package review

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus/journal"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/server/access"
	"github.com/driftwindow/driftwindow/internal/store"
)

// check returns what a submission judges, or the first reason to refuse it.
func (svc *Service) check(
	ctx context.Context, p access.Principal, j Judgement, on []Request,
) ([]journal.ReviewedRevision, error) {
	current, err := svc.current(ctx, on)
	if err != nil {
		return nil, err
	}
	var judged []journal.ReviewedRevision
	taken := map[string]bool{}
	for _, r := range on {
		in, ok := current[r.Incident]
		if !ok {
			in, err = svc.opts.Store.Incident(ctx, r.Incident)
		}
		plane := in.Resource.ControlPlane
		switch {
		case errors.Is(err, store.ErrNotFound), err == nil && !p.Sees(plane):
			return nil, fmt.Errorf("%w: %.64q", ErrNotFound, r.Incident)
		case err != nil:
			return nil, err
		case !p.Reviews(plane):
			return nil, fmt.Errorf("%w: %s is in %q, where your role is viewer", ErrForbidden, r.Incident, plane)
		}
		if err := svc.unchanged(ctx, r, in); err != nil {
			return nil, err
		}
		if j.Verdict == drift.Authorized || j.Verdict == drift.FalsePositive {
			if err := svc.independent(ctx, p, j, in); err != nil {
				return nil, err
			}
		}
		// An incident may be selected twice, or under two of its IDs.
		if !taken[in.ID] {
			taken[in.ID] = true
			judged = append(judged,
				journal.ReviewedRevision{
					Incident: r.Incident, ControlPlane: plane, Revision: r.Revision, Digest: in.ReviewDigest(),
				})
		}
	}
	return judged, nil
}

// current reads in one query the incidents that are named by their present IDs.
func (svc *Service) current(ctx context.Context, on []Request) (map[string]drift.Incident, error) {
	var ids []string
	for _, r := range on {
		if r.Incident == "" || len(r.Incident) > maxID {
			return nil, fmt.Errorf("%w: %.64q", ErrNotFound, r.Incident)
		}
		ids = append(ids, r.Incident)
	}
	found := make(map[string]drift.Incident, len(ids))
	return found, svc.opts.Store.Each(ctx, drift.Filter{IDs: ids}, func(in drift.Incident) error {
		found[in.ID] = in
		return nil
	})
}

// unchanged checks that the reviewer saw the incident's latest review, and all
// that matters of the incident.
func (svc *Service) unchanged(ctx context.Context, r Request, in drift.Incident) error {
	switch latest := in.Review.Latest; {
	case latest != nil && latest.Sequence != r.After:
		return fmt.Errorf("%w: %s was judged %s by %q at %s; read that review first",
			ErrConflict, r.Incident, latest.Verdict, latest.Reviewer, latest.Time.UTC().Format(time.RFC3339))
	case latest == nil && r.After != 0:
		return fmt.Errorf("%w: review %d is not one of %s; look at it again", ErrConflict, r.After, r.Incident)
	case r.Incident == in.ID && r.Revision == in.Revision:
		return nil
	case r.Incident != in.ID && !slices.Contains(in.FormerIDs, r.Incident):
		// The review would be stored where the incident does not look.
		return fmt.Errorf("%w: %s is now %s; look at it again", ErrConflict, r.Incident, in.ID)
	}
	revisions, err := svc.opts.Store.Revisions(ctx, r.Incident)
	if err != nil {
		return err
	}
	switch i := slices.IndexFunc(revisions, func(seen drift.Incident) bool { return seen.Revision == r.Revision }); {
	case i < 0:
		return fmt.Errorf("%w: %s has no revision %d", ErrInvalid, r.Incident, r.Revision)
	case revisions[i].ReviewDigest() != in.ReviewDigest():
		return fmt.Errorf("%w: new evidence has revised %s; look at it again", ErrConflict, r.Incident)
	}
	return nil
}

// independent checks that whoever clears an incident made none of its changes.
func (svc *Service) independent(ctx context.Context, p access.Principal, j Judgement, in drift.Incident) error {
	names := p.Actors
	if !p.Authenticated {
		names = []string{j.Reviewer} // which stops a slip, though not a lie
	}
	if len(names) == 0 {
		return fmt.Errorf("%w: your sign-in has no verified claim to compare with the actors of %s; "+
			"ask whoever runs the reporter to check --oidc-actor-claim", ErrForbidden, in.ID)
	}
	own := func(a drift.Actor) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			// Where the name is a source identity, the ARN still ends in the session's.
			return strings.EqualFold(name, a.Name) || strings.EqualFold(name, a.ARN) ||
				strings.EqualFold(name, path.Base(a.ARN))
		})
	}
	var sources []string
	for _, change := range in.Changes {
		if own(change.Actor) {
			return fmt.Errorf("%w: %s includes your call %s; ask another reviewer",
				ErrOwnChange, in.ID, change.EventName)
		}
		if !slices.Contains(sources, change.EventSource) {
			sources = append(sources, change.EventSource)
		}
	}
	if in.MoreChanges == 0 {
		return nil
	}
	// Whoever made the changes that are not listed is among the service's callers.
	callers, err := svc.opts.Store.Callers(ctx, in.External.Account, sources, in.Window.Longest(time.Now()))
	if err == nil && slices.ContainsFunc(callers, own) {
		return fmt.Errorf("%w: %s has more changes than it lists, and you called the same service during its window; "+
			"ask another reviewer", ErrOwnChange, in.ID)
	}
	return err
}
