package client

import (
	"context"
	"net/url"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger/signoff"
)

// PeriodStatement returns where a filter's period stands in its control plane.
func (c *Client) PeriodStatement(ctx context.Context, f drift.Filter) (signoff.PeriodStatement, error) {
	var draft struct {
		Statement signoff.PeriodStatement `json:"statement"`
	}
	err := c.get(ctx, &draft, f.Query(), "statement")
	if err == nil && draft.Statement.Period.Until.IsZero() {
		err = c.foreign("its answer is no statement")
	}
	return draft.Statement, err
}

// A SignOffRequest asks to sign a period. A Digest is that of the statement that was read.
type SignOffRequest struct {
	From         time.Time `json:"from"`
	To           time.Time `json:"to"`
	ControlPlane string    `json:"controlPlane,omitempty"`
	Note         string    `json:"note,omitempty"`
	Reviewer     string    `json:"reviewer,omitempty"`
	Digest       string    `json:"digest,omitempty"`
}

// SignOff signs a period into the ledger.
func (c *Client) SignOff(ctx context.Context, r SignOffRequest) (signed signoff.SignOff, err error) {
	err = c.post(ctx, "signoffs", "sign-off", "reporter signoffs", r, &signed)
	if err == nil && signed.ID == "" {
		err = c.foreign("its answer is no sign-off")
	}
	return signed, err
}

// SignOffs returns those of a filter's period and control plane, the latest first.
func (c *Client) SignOffs(ctx context.Context, f drift.Filter) ([]signoff.ListedSignOff, error) {
	var answer struct {
		SignOffs []signoff.ListedSignOff `json:"signOffs"`
	}
	err := c.get(ctx, &answer, f.Query(), "signoffs")
	if err == nil && answer.SignOffs == nil {
		err = c.foreign("its answer has no list of sign-offs")
	}
	return answer.SignOffs, err
}

// A SignedPeriod is a sign-off with what has changed since.
type SignedPeriod struct {
	SignOff signoff.SignOff `json:"signOff"`
	Changes signoff.Changes `json:"changes"`
}

// SignedPeriod returns a sign-off with all pages of its changes.
func (c *Client) SignedPeriod(ctx context.Context, id string) (SignedPeriod, error) {
	var incidents []signoff.IncidentChange
	for query := (url.Values{"limit": {"1000"}}); ; {
		var page SignedPeriod
		err := c.get(ctx, &page, query, "signoffs", url.PathEscape(id))
		if err == nil && page.SignOff.ID == "" {
			err = c.foreign("its answer is no sign-off")
		}
		incidents = append(incidents, page.Changes.Incidents...)
		if err != nil || page.Changes.Next == "" {
			page.Changes.Incidents = incidents
			return page, err
		}
		query.Set("cursor", page.Changes.Next)
	}
}
