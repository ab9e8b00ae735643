package client

import (
	"context"
	"fmt"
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
	return c.call(ctx, request{
		method: http.MethodPost, path: []string{path}, body: body, patient: true,
		ifUnanswered: check + " shows whether the " + what + " was recorded",
	}, into)
}
