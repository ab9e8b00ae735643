package client

import (
	"context"
	"strconv"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
)

// groupsAtOnce is as many as the API gives, since it sums up all the incidents anew for each page.
const groupsAtOnce = "100000"

// Groups returns every group of what a filter selects, the largest first, and the totals of all the incidents.
func (c *Client) Groups(ctx context.Context, f drift.Filter, by string) ([]store.Group, store.Tally, error) {
	query := f.Query()
	query.Set("by", by)
	query.Set("limit", groupsAtOnce)
	var groups []store.Group
	for {
		var page struct {
			Groups []store.Group `json:"groups"`
			Next   int           `json:"next"`
			Total  store.Tally   `json:"total"`
		}
		err := c.get(ctx, &page, query, "groups")
		if err == nil && page.Groups == nil {
			err = c.foreign("its answer has no list of groups")
		}
		groups = append(groups, page.Groups...)
		if err != nil || page.Next == 0 {
			return groups, page.Total, err
		}
		query.Set("offset", strconv.Itoa(page.Next))
	}
}
