package client

import (
	"context"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
)

// Audit has the reporter check its database against the ledger, however long that takes.
func (c *Client) Audit(ctx context.Context) (ledger.Audit, error) {
	var audit ledger.Audit
	err := c.call(ctx, request{path: []string{"audit"}, patient: true}, &audit)
	if err == nil && audit.Checkpoint == "" {
		err = c.foreign("its answer is no audit")
	}
	return audit, err
}

// Bundle passes on each file of a period's bundle as it arrives.
func (c *Client) Bundle(
	ctx context.Context, from, to time.Time, allEvidence bool, keep func(name string, content io.Reader) error,
) error {
	query := drift.Filter{From: from, To: to}.Query()
	if allEvidence {
		query.Set("allEvidence", "true")
	}
	response, err := c.send(ctx, request{path: []string{"bundle"}, query: query, patient: true})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, params, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if params["boundary"] == "" {
		return c.foreign("its answer is no bundle")
	}
	for parts := multipart.NewReader(response.Body, params["boundary"]); ; {
		part, err := parts.NextRawPart()
		switch {
		case err == io.EOF: //nolint:errorlint // a wrapped one is an answer that broke off
			return nil
		case err == nil && part.FormName() == "error":
			cause, _ := io.ReadAll(io.LimitReader(part, 1<<10)) // it has failed either way
			return fmt.Errorf("the reporter cannot make the bundle: %s", cause)
		case err == nil:
			err = keep(part.FileName(), part)
		}
		if err != nil {
			return fmt.Errorf("the bundle broke off: %w", err)
		}
	}
}
