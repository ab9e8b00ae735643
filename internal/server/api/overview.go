package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/driftwindow/driftwindow/internal/store"
)

type ownerList struct {
	Owners   []store.OwnerTally `json:"owners" nullable:"false"`
	Coverage *CoverageNote      `json:"coverage"`
}

type totals struct {
	store.Overview
	Coverage *CoverageNote `json:"coverage"`
}

func (s service) overviewRoutes(routes huma.API) {
	get(s, routes, huma.Operation{
		OperationID: "get-overview", Path: "/overview",
		Summary: "Sum up incidents: what is open, overdue or awaits review, and the time exposed by severity",
	}, func(ctx context.Context, r *Selection) (t totals, err error) {
		t.Coverage, err = s.noteWhile(ctx, r.scope(), func(ctx context.Context) (err error) {
			t.Overview, err = s.Store.Overview(ctx, r.filter(ctx))
			return err
		})
		return t, err
	})
	get(s, routes, huma.Operation{
		OperationID: "list-owners", Path: "/owners",
		Summary: "Sum up incidents for each owner, with those that have none last",
	}, func(ctx context.Context, r *Selection) (list ownerList, err error) {
		list.Coverage, err = s.noteWhile(ctx, r.scope(), func(ctx context.Context) (err error) {
			list.Owners, err = s.Store.ByOwner(ctx, r.filter(ctx))
			return err
		})
		return list, err
	})
	get(s, routes, huma.Operation{
		OperationID: "list-groups", Path: "/groups",
		Summary: "Sum up incidents by actor, role, rule, resource, owner or exception, the largest group first",
	}, s.groups)
	get(s, routes, huma.Operation{
		OperationID: "get-facets", Path: "/facets",
		Summary: "List the control planes, labels, owners, accounts, kinds and controls that occur among incidents",
	}, func(ctx context.Context, r *Selection) (store.Facets, error) {
		return s.Store.Facets(ctx, r.filter(ctx))
	})
}
