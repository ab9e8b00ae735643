package client

import (
	"context"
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
	response, err := c.send(ctx, request{method: http.MethodPost, path: []string{"recorrelations"}, patient: true})
	if err != nil {
		return Progress{}, err
	}
	defer response.Body.Close()
	for lines := jsontext.NewDecoder(io.LimitReader(response.Body, maxAnswer)); ; {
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
