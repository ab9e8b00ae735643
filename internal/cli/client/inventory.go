package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/coverage/inventory"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// Inventory yields the managed resources of a filter's period as they arrive. An error comes last.
func (c *Client) Inventory(ctx context.Context, f drift.Filter) iter.Seq2[inventory.Item, error] {
	return func(yield func(inventory.Item, error) bool) {
		export := request{path: []string{"exports", "inventory.jsonl"}, query: f.Query(), patient: true}
		response, err := c.send(ctx, export)
		if err != nil {
			yield(inventory.Item{}, err)
			return
		}
		defer response.Body.Close()
		for lines := jsontext.NewDecoder(response.Body); ; {
			var item inventory.Item
			err := json.UnmarshalDecode(lines, &item)
			switch {
			case errors.Is(err, io.EOF):
				return
			case err != nil:
				err = fmt.Errorf("the inventory from %s broke off (%w): ask again", c.base.Redacted(), err)
			case item.Resource.UID == "":
				err = c.foreign("its answer is no inventory")
			}
			if !yield(item, err) || err != nil {
				return
			}
		}
	}
}

// Count returns how many incidents a filter selects.
func (c *Client) Count(ctx context.Context, f drift.Filter) (int, error) {
	var overview struct {
		Incidents int `json:"incidents"`
	}
	err := c.get(ctx, &overview, f.Query(), "overview")
	return overview.Incidents, err
}
