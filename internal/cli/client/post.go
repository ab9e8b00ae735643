package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
)

// post sends something to be recorded, and waits however long that takes. The command
// named by check shows whether it was, should no answer come.
func (c *Client) post(ctx context.Context, path, what, check string, value, into any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("the %s is not UTF-8 text: check the terminal's encoding", what)
	}
	target := c.base.JoinPath("api", "v1", path).String()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	patient := *c.http
	patient.Timeout = 0
	response, err := patient.Do(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	}
	if err != nil {
		return fmt.Errorf("no answer from %s (%w): %s shows whether the %s was recorded",
			c.base.Redacted(), cmp.Or(errors.Unwrap(err), err), check, what)
	}
	if response.StatusCode != http.StatusCreated {
		return c.refusal(response.Status, body)
	}
	if json.Unmarshal(body, into) != nil {
		return c.foreign("its answer is no " + what)
	}
	return nil
}
