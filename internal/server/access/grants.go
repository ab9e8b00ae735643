package access

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// An identity is what the provider said of someone. Roles are derived from it
// for each request, so that changed flags apply to the sessions that exist.
type identity struct {
	Name   string   `json:"name"`
	Actors []string `json:"actors,omitempty"`
	Groups []string `json:"groups,omitempty"`
}

// A grant gives a group a role in one control plane, or in all if it names none.
type grant struct {
	group, controlPlane string
	reviewer            bool
}

type grants []grant

func grantsOf(f Flags) (grants, error) {
	var all grants
	for _, flag := range []struct {
		name              string
		values            []string
		limited, reviewer bool
	}{
		{"--viewer-group", f.Viewers, false, false},
		{"--reviewer-group", f.Reviewers, false, true},
		{"--limited-viewer-group", f.LimitedViewers, true, false},
		{"--limited-reviewer-group", f.LimitedReviewers, true, true},
	} {
		for _, value := range flag.values {
			plane, group := "", value
			if flag.limited {
				plane, group, _ = strings.Cut(value, "=")
			}
			g := grant{strings.TrimSpace(group), strings.TrimSpace(plane), flag.reviewer}
			switch {
			case flag.limited && (g.controlPlane == "" || g.group == ""):
				return nil, fmt.Errorf("%s %q is not a control plane and a group, such as prod=platform-team",
					flag.name, value)
			case g.group == "":
				return nil, fmt.Errorf("%s is empty: name a group", flag.name)
			}
			all = append(all, g)
		}
	}
	if len(all) == 0 {
		return nil, errors.New("nobody could sign in: name a group with --viewer-group or --reviewer-group")
	}
	return all, nil
}

// named returns those of the groups that have a role. The others could fill a cookie.
func (all grants) named(groups []string) []string {
	return slices.DeleteFunc(groups, func(group string) bool {
		return !slices.ContainsFunc(all, func(g grant) bool { return g.group == group })
	})
}

// principal adds up the roles of someone's groups, and reports whether there is any.
func (all grants) principal(id identity) (Principal, bool) {
	var sees, reviews []string
	for _, g := range all {
		if slices.Contains(id.Groups, g.group) {
			sees = append(sees, g.controlPlane)
			if g.reviewer {
				reviews = append(reviews, g.controlPlane)
			}
		}
	}
	if len(sees) == 0 {
		return Principal{ControlPlanes: []string{}}, false
	}
	return Principal{
		Name: id.Name, Actors: id.Actors, Authenticated: true,
		ControlPlanes: limit(sees), Reviewer: len(reviews) > 0, ReviewOnly: limit(reviews),
	}, true
}

// limit returns nil if one of the grants was for every control plane.
func limit(planes []string) []string {
	if slices.Contains(planes, "") {
		return nil
	}
	slices.Sort(planes)
	return slices.Compact(planes)
}
