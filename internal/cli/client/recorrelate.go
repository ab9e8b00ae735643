package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Progress says how far a recorrelation has come.
type Progress struct {
	// Stage is "filing" facts, "correlating" resources, or "finished".
	Stage     string `json:"stage"`
	Done      int    `json:"done"`
	Total     int    `json:"total"`
	Revisions int    `json:"revisions"`
	Error     string `json:"error"`
}

// Recorrelate has the reporter run its rules over all stored evidence, however
// long that takes, and returns its last word.
func (c *Client) Recorrelate(ctx context.Context, report func(Progress)) (Progress, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost,
		c.base.JoinPath("api", "v1", "recorrelations").String(), nil)
	if err != nil {
		return Progress{}, err
	}
	patient := *c.http
	patient.Timeout = 0
	response, err := patient.Do(request)
	if err != nil {
		return Progress{}, fmt.Errorf("no reporter answers at %s (%w): start reporter serve, or pass --url",
			c.base.Redacted(), cmp.Or(errors.Unwrap(err), err))
	}
	defer response.Body.Close()
	answer := io.LimitReader(response.Body, maxAnswer)
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(answer) // what cannot be read is no problem details either
		return Progress{}, c.refusal(response.Status, body)
	}
	for lines := jsontext.NewDecoder(answer); ; {
		var p Progress
		err := json.UnmarshalDecode(lines, &p)
		switch {
		case err != nil:
			return p, fmt.Errorf(
				"the recorrelation's progress broke off (%w): the reporter finishes it in the background", err)
		case p.Error != "":
			return p, fmt.Errorf("the recorrelation failed, and the reporter will retry it: %s", p.Error)
		case p.Stage == "finished":
			return p, nil
		}
		report(p)
	}
}
