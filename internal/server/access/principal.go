// Package access decides who may use the reporter's pages and API. Without
// sign-in that is whoever can reach loopback; with OIDC it goes by group.
package access

import (
	"context"
	"slices"
)

// A Principal is whoever made a request.
type Principal struct {
	// Name is empty without sign-in.
	Name string
	// Actors are the names under which CloudTrail knows this person.
	Actors        []string
	Authenticated bool
	// Reviewer means that some incidents may be reviewed: Reviews says which.
	Reviewer bool
	// ControlPlanes are those that may be seen. Nil is all.
	ControlPlanes []string
	// ReviewOnly narrows a reviewer to some of the control planes that are seen.
	ReviewOnly []string
}

type principalKey struct{}

// From returns the principal that the gate put in a request's context. A
// request that did not pass the gate sees nothing.
func From(ctx context.Context) Principal {
	if p, ok := ctx.Value(principalKey{}).(Principal); ok {
		return p
	}
	return Principal{ControlPlanes: []string{}}
}

// With returns a context that acts for a principal.
func With(ctx context.Context, p Principal) context.Context {
	return context.WithValue(ctx, principalKey{}, p)
}

// Unrestricted reports whether every control plane may be seen.
func (p Principal) Unrestricted() bool { return p.ControlPlanes == nil }

// Sees reports whether a control plane may be seen.
func (p Principal) Sees(controlPlane string) bool {
	return p.Unrestricted() || slices.Contains(p.ControlPlanes, controlPlane)
}

// Reviews reports whether a control plane's incidents may be reviewed.
func (p Principal) Reviews(controlPlane string) bool {
	return p.Reviewer && p.Sees(controlPlane) && (p.ReviewOnly == nil || slices.Contains(p.ReviewOnly, controlPlane))
}

// ReviewsAll reports whether the incidents of every control plane may be reviewed.
func (p Principal) ReviewsAll() bool { return p.Reviewer && p.Unrestricted() && p.ReviewOnly == nil }
