package correlate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Caller is a role or user, with the tool that it called through. The provider
// is learned as both, since people may share its credentials.
type Caller struct {
	Principal string     `json:"principal,omitempty"`
	Channel   drift.Tool `json:"channel,omitempty"`
}

func callerOf(actor drift.Actor) Caller {
	return Caller{Principal: withoutPath(cmp.Or(actor.Role, actor.ARN)), Channel: actor.Channel}
}

// mayBeProvider rules out the tools that only people and AWS call through.
func (c Caller) mayBeProvider() bool {
	program := c.Channel == drift.ToolCrossplane || c.Channel == drift.ToolTerraform || c.Channel == drift.ToolAPI
	return program && c.Principal != ""
}

// isProvider reports whether a call is the control plane's own. A user agent is
// never enough, since anyone can send it.
func (f *fold) isProvider(e drift.Evidence) bool {
	stated, anyStated := f.isStatedProvider(e)
	caller := callerOf(e.Call.Actor)
	if stated || !caller.mayBeProvider() || anyStated && caller.Channel != drift.ToolCrossplane {
		return stated
	}
	return slices.Contains(f.inferred(principals, f.config).callers, caller)
}

// isStatedProvider reports whether the flags, or else the cluster, name a call's
// principal as the provider's, and whether they name any.
func (f *fold) isStatedProvider(e drift.Evidence) (stated, anyStated bool) {
	actor := e.Call.Actor
	if given := f.plane.ProviderPrincipals; len(given) > 0 {
		return slices.ContainsFunc(given, func(pattern string) bool { return matchesActor(pattern, actor) }), true
	}
	roles := slices.Concat(f.Settings.principalsAt(f.config, e.Time), f.Settings.principalsAt(f.group, e.Time))
	principal := callerOf(actor).Principal
	return slices.ContainsFunc(roles, func(role string) bool { return withoutPath(role) == principal }), len(roles) > 0
}

// matchesActor reports whether a given pattern names a caller.
func matchesActor(pattern string, actor drift.Actor) bool {
	// A session's name is the caller's choice, so a pattern sees it only if it asks for one.
	principal := actor.Role
	if principal == "" || strings.Contains(pattern, ":assumed-role/") {
		principal = actor.ARN
	}
	// Some records leave a role's path out. In a pattern such as role/team/*, the
	// path is all that limits it.
	endsInName := !strings.Contains(pattern[strings.LastIndexByte(pattern, '/')+1:], "*")
	return principal != "" && (matches(pattern, principal) || matches(pattern, withoutPath(principal)) ||
		endsInName && matches(withoutPath(pattern), principal))
}

// withoutPath leaves a role or user its name, which is unique in its account.
func withoutPath(arn string) string {
	prefix, rest, _ := strings.Cut(arn, "/")
	last := strings.LastIndexByte(rest, '/')
	if last < 0 || !strings.HasSuffix(prefix, ":role") && !strings.HasSuffix(prefix, ":user") {
		return arn
	}
	return prefix + rest[last:]
}

// matches reports whether text fits a pattern, in which * stands for any text.
func matches(pattern, text string) bool {
	pieces := strings.Split(pattern, "*")
	text, ok := strings.CutPrefix(text, pieces[0])
	if len(pieces) == 1 {
		return ok && text == ""
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		if ok {
			_, text, ok = strings.Cut(text, piece)
		}
	}
	return ok && strings.HasSuffix(text, pieces[len(pieces)-1])
}
