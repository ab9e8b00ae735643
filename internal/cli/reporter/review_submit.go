package reporter

import (
	"context"
	"fmt"
	"slices"

	"github.com/driftwindow/driftwindow/internal/cli/client"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/render"
	"github.com/driftwindow/driftwindow/internal/server/review"
)

// essentials keeps what a review needs of an incident, so that a long selection takes little memory.
func essentials(in drift.Incident) drift.Incident {
	return drift.Incident{
		ID: in.ID, Record: drift.Record{Revision: in.Revision}, Review: in.Review,
		Assessment: drift.Assessment{Exception: in.Exception},
	}
}

// submit records the judgements in as many requests as they take. If there are
// several it has them all checked first, so that only a race or an outage stops it halfway.
func (c *Review) submit(
	ctx context.Context, service *client.Client, judgements []review.Judgement, selection []drift.Incident,
) (recorded []drift.Review, err error) {
	selection, err = resolve(ctx, service, selection)
	if err != nil {
		return nil, err
	}
	parts, err := c.submissions(judgements, selection)
	if err != nil {
		return nil, err
	}
	if len(parts) > 1 {
		for _, part := range parts {
			if err := service.CheckReview(ctx, part); err != nil {
				return nil, fmt.Errorf("nothing was recorded: %w", err)
			}
		}
	}
	for _, part := range parts {
		reviews, err := service.Review(ctx, part)
		if err != nil && len(recorded) > 0 {
			err = fmt.Errorf("only the first %d of %d reviews are known to be recorded, so list the rest anew: %w",
				len(recorded), len(judgements)*len(selection), err)
		}
		if err != nil {
			return nil, err
		}
		recorded = append(recorded, reviews...)
	}
	return recorded, nil
}

func (c *Review) submissions(judgements []review.Judgement, selection []drift.Incident) ([]client.Submission, error) {
	var parts []client.Submission
	for _, j := range judgements {
		for part := range slices.Chunk(selection, review.MaxIncidents) {
			s := client.Submission{
				Verdict: j.Verdict, Note: j.Note, Ticket: j.Ticket, Reviewer: j.Reviewer,
				Ended: j.Ended, AcceptedUntil: j.AcceptedUntil,
			}
			for _, in := range part {
				standing := overruled(j, in)
				if standing != "" && !c.Replace {
					return nil, fmt.Errorf("%s was %s, so nothing was recorded: "+
						"read that with reporter explain %[1]s, and pass --replace to overrule it", in.ID, standing)
				}
				seen := j.On(in)
				s.Incidents = append(s.Incidents, client.Seen{ID: in.ID, Revision: seen.Revision, After: seen.After})
			}
			parts = append(parts, s)
		}
	}
	return parts, nil
}

// overruled says what stands on an incident that a judgement would take the place of, if anything does.
func overruled(j review.Judgement, in drift.Incident) string {
	status := in.Review
	switch {
	case status.Attested && (j.Verdict.IsAttestation() || j.Verdict == drift.NeedsFollowUp):
		return render.Attestation(status)
	case j.Verdict.IsAttestation():
		return ""
	case status.State == drift.Approved && in.Exception != nil:
		return fmt.Sprintf("approved by %q under %q", in.Exception.ApprovedBy, in.Exception.Name)
	case status.Latest != nil && status.State == drift.ReviewState(status.Latest.Verdict):
		return fmt.Sprintf("judged %s by %q", status.Latest.Verdict, status.Latest.Reviewer)
	}
	return ""
}

// resolve reads the incidents that were named by ID, and leaves out those that were named before.
func resolve(ctx context.Context, service *client.Client, selection []drift.Incident) ([]drift.Incident, error) {
	present, err := lookUp(ctx, service, selection)
	if err != nil {
		return nil, err
	}
	var resolved []drift.Incident
	taken := map[string]bool{}
	for _, in := range selection {
		current := in
		if in.Review.State == "" {
			current = present[in.ID]
		}
		if taken[current.ID] {
			continue
		}
		taken[current.ID] = true
		if in.Revision > 0 {
			current.ID, current.Revision = in.ID, in.Revision
		}
		resolved = append(resolved, current)
	}
	return resolved, nil
}

// lookUp returns what each ID of a selection now stands for, apart from those that came as JSON.
func lookUp(
	ctx context.Context, service *client.Client, selection []drift.Incident,
) (map[string]drift.Incident, error) {
	var named []string
	for _, in := range selection {
		if in.Review.State == "" {
			named = append(named, in.ID)
		}
	}
	present := map[string]drift.Incident{}
	for ids := range slices.Chunk(named, review.MaxIncidents) {
		for in, err := range service.Incidents(ctx, drift.Filter{IDs: ids, Withdrawn: true}, "") {
			if err != nil {
				return nil, err
			}
			present[in.ID] = essentials(in)
		}
	}
	for _, id := range named {
		if present[id].ID != "" {
			continue
		}
		in, err := service.Incident(ctx, id) // which also knows former IDs
		if err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
		present[id] = essentials(in)
	}
	return present, nil
}
