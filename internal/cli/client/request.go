package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
)

// A request is one call of the API.
type request struct {
	method string // GET if empty
	path   []string
	query  url.Values
	// body is JSON to be recorded, and ifUnanswered says how to find out whether it was.
	body         []byte
	ifUnanswered string
	// patient lifts the limit of time.
	patient bool
}

// send returns the answer to a request that has succeeded, which the caller closes.
func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	target := c.base.JoinPath("api", "v1").JoinPath(r.path...)
	target.RawQuery = r.query.Encode()
	sent, err := http.NewRequestWithContext(ctx, r.method, target.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	sent.Header.Set("Accept", "application/json")
	success := http.StatusOK
	if r.body != nil {
		sent.Header.Set("Content-Type", "application/json")
		success = http.StatusCreated
	}
	client := *c.http
	if r.patient {
		client.Timeout = 0
	}
	response, err := client.Do(sent)
	if err != nil {
		return nil, c.unanswered(r, err)
	}
	if response.StatusCode != success {
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswer)) // then it is no problem details either
		return nil, c.refusal(response.Status, body)
	}
	return response, nil
}

func (c *Client) unanswered(r request, err error) error {
	cause := cmp.Or(errors.Unwrap(err), err) // The outer error only repeats the whole URL.
	if r.ifUnanswered != "" {
		return fmt.Errorf("no answer from %s (%w): %s", c.base.Redacted(), cause, r.ifUnanswered)
	}
	return fmt.Errorf("no reporter answers at %s (%w): start reporter serve, or pass --url", c.base.Redacted(), cause)
}

// call decodes the answer to a request.
func (c *Client) call(ctx context.Context, r request, into any) error {
	response, err := c.send(ctx, r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	switch {
	case err != nil && r.ifUnanswered != "":
		return c.unanswered(r, err)
	case err != nil:
		return fmt.Errorf("the answer from %s broke off: %w", c.base.Redacted(), err)
	case json.Unmarshal(body, into) != nil:
		return c.foreign("its answer is not the API's JSON")
	}
	return nil
}

func (c *Client) get(ctx context.Context, into any, query url.Values, path ...string) error {
	return c.call(ctx, request{path: path, query: query}, into)
}
