package client

import (
	"context"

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
	var answer Retracted
	body := map[string]string{"import": name, "reason": reason, "reviewer": reviewer}
	err := c.post(ctx, "retractions", "retraction", "reporter imports", body, &answer)
	if err == nil && answer.Retraction.Time.IsZero() {
		err = c.foreign("its answer is no retraction")
	}
	return answer, err
}
