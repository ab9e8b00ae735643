package notify

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Try posts the opening and the closing of an incident that says that it is a test,
// whatever the webhook's expression. Nothing is retried.
func (w Webhook) Try(ctx context.Context, pages string) error {
	in := sample(drift.Instant(time.Now()))
	if err := w.post(ctx, notice{found, in.ID}.event(revisionEvent(in, pages))); err != nil {
		return err
	}
	in.Revision, in.Outcome = 2, drift.Reverted
	in.Window.End = &drift.Edge{Earliest: in.Revised, Latest: in.Revised, Why: in.Why}
	return w.post(ctx, notice{ended, in.ID}.event(revisionEvent(in, pages)))
}

func sample(now time.Time) drift.Incident {
	const why = "this is a test by reporter webhook, and nothing has changed"
	began := now.Add(-time.Minute)
	actor := drift.Actor{
		Name: "test@example.com", ARN: "arn:aws:iam::111122223333:user/test@example.com", Channel: drift.ToolConsole,
	}
	return drift.Incident{
		// Receivers drop an ID that they have seen.
		ID: "test-" + strings.ToLower(rand.Text()[:11]), Outcome: drift.Pending, Why: why,
		Resource: drift.Resource{
			ControlPlane: "test", APIVersion: "s3.aws.upbound.io/v1beta1", Kind: "BucketPublicAccessBlock",
			Name: "driftwindow-test",
		},
		Window: drift.Window{Start: drift.Edge{Earliest: began, Latest: began, Why: why}},
		Owner:  drift.Owner{Name: "argocd:test"},
		Actor:  &actor, Attribution: drift.Attributed,
		Changes: []drift.Change{{
			EventID: "test", EventName: "PutBucketPublicAccessBlock", EventSource: "s3.amazonaws.com", Time: began,
			Actor: actor,
		}},
		Fields: []drift.Field{
			{Path: "blockPublicAcls", Setting: "blockPublicAcls", Desired: "true", Observed: "false", Declared: true},
		},
		Assessment: drift.Assessment{Severity: drift.SeverityInfo},
		Record:     drift.Record{Revision: 1, Revised: now},
	}
}
