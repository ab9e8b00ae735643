package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
)

// Audit has the reporter check its database against the ledger, however long that takes.
func (c *Client) Audit(ctx context.Context) (ledger.Audit, error) {
	response, err := c.await(ctx, "audit", nil)
	if err != nil {
		return ledger.Audit{}, err
	}
	defer response.Body.Close()
	var audit ledger.Audit
	if json.UnmarshalRead(io.LimitReader(response.Body, maxAnswer), &audit) != nil || audit.Checkpoint == "" {
		return ledger.Audit{}, c.foreign("its answer is no audit")
	}
	return audit, nil
}

// Bundle passes on each file of a period's bundle as it arrives.
func (c *Client) Bundle(
	ctx context.Context, from, to time.Time, allEvidence bool, keep func(name string, content io.Reader) error,
) error {
	query := drift.Filter{From: from, To: to}.Query()
	if allEvidence {
		query.Set("allEvidence", "true")
	}
	response, err := c.await(ctx, "bundle", query)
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

// await gets an answer that has no limit of time.
func (c *Client) await(ctx context.Context, path string, query url.Values) (*http.Response, error) {
	target := c.base.JoinPath("api", "v1", path)
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	patient := *c.http
	patient.Timeout = 0
	response, err := patient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no reporter answers at %s (%w): start reporter serve, or pass --url",
			c.base.Redacted(), cmp.Or(errors.Unwrap(err), err))
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		// What cannot be read is no problem details either.
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
		return nil, c.refusal(response.Status, body)
	}
	return response, nil
}
