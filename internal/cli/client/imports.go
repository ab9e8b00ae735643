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

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Imports returns the stored imports and the retracted ones, oldest first.
func (c *Client) Imports(ctx context.Context) ([]drift.ListedImport, error) {
	var answer struct {
		Imports []drift.ListedImport `json:"imports"`
	}
	err := c.get(ctx, &answer, nil, "imports")
	return answer.Imports, err
}

// Retracted is a retraction as it was recorded, and how many revisions it caused.
type Retracted struct {
	Retraction drift.Retraction `json:"retraction"`
	Revisions  int              `json:"revisions"`
}

// Retract retracts an import, and waits until what rested on it is withdrawn.
func (c *Client) Retract(ctx context.Context, name, reason, reviewer string) (Retracted, error) {
	body, err := json.Marshal(map[string]string{"import": name, "reason": reason, "reviewer": reviewer})
	if err != nil {
		return Retracted{}, errors.New("the retraction is not UTF-8 text: check the terminal's encoding")
	}
	target := c.base.JoinPath("api", "v1", "retractions").String()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return Retracted{}, err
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
		return Retracted{}, fmt.Errorf(
			"no answer from %s (%w): reporter imports shows whether the retraction was recorded",
			c.base.Redacted(), cmp.Or(errors.Unwrap(err), err))
	}
	if response.StatusCode != http.StatusCreated {
		return Retracted{}, c.refusal(response.Status, body)
	}
	var answer Retracted
	if json.Unmarshal(body, &answer) != nil || answer.Retraction.Time.IsZero() {
		return Retracted{}, c.foreign("its answer is no retraction")
	}
	return answer, nil
}
