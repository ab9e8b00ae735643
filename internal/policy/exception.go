package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"go.yaml.in/yaml/v3"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text"
	"github.com/driftwindow/driftwindow/internal/text/yamldoc"
)

type exception struct {
	condition
	drift.Exception
	// reads holds the members of changes that the condition reads.
	reads []string
}

func (p *Policy) addException(env *cel.Env, node *yaml.Node) error {
	e, err := yamldoc.EntryOf(node, "name", "settings", "when", "reason", "expires", "approvedBy")
	if err != nil {
		return err
	}
	name, nameErr := e.Get("name", true)
	reason, reasonErr := e.Get("reason", true)
	expires, expiresErr := e.Get("expires", true)
	approver, approverErr := e.Get("approvedBy", false)
	applies, conditionErr := conditionOf(e, env)
	if err := cmp.Or(nameErr, reasonErr, expiresErr, approverErr, conditionErr); err != nil {
		return err
	}
	until, ok := text.ParseTime(expires.Text)
	switch {
	case !ok:
		return expires.Errorf("expires %q is not like 2027-03-31, with the year first, or 2027-03-31T18:00:00Z",
			expires.Text)
	case applies.when == nil && applies.settings == nil:
		return e.Errorf("exception %q would cover everything: give it settings or when", name.Text)
	case slices.ContainsFunc(p.exceptions, func(old exception) bool { return old.Name == name.Text }):
		return name.Errorf("two exceptions are named %q", name.Text)
	}
	added := exception{condition: applies, Exception: drift.Exception{
		Name: name.Text, Reason: reason.Text, Expires: drift.Instant(until), ApprovedBy: approver.Text,
	}}
	if applies.when != nil {
		when, _ := e.Get("when", false) // conditionOf has read and compiled it
		checked, _ := env.Compile(when.Text)
		root := ast.NavigateAST(checked.NativeRep())
		added.reads = changeMembers(root)
		if approver.Text != "" && restsOnCallersChoice(root) {
			return when.Errorf("approval %q rests on what any caller can choose: a name, a session, a channel, an "+
				`address, or joining another's change. Require as well change.role == "ARN", `+
				`or for an IAM user change.arn == "ARN"`, name.Text)
		}
	}
	p.exceptions = append(p.exceptions, added)
	return nil
}

// Except returns the exception that covers an incident's window as it is at a time, if any does.
func (p *Policy) Except(in drift.Incident, now time.Time) *drift.Exception {
	if p == nil {
		return nil
	}
	return p.except(in, subjectsOf(in), now)
}

// except prefers an approval among those that cover all of an incident, and then the one that lasts longest.
func (p *Policy) except(in drift.Incident, subjects []*subject, now time.Time) *drift.Exception {
	last := in.Window.Longest(now).Until
	var changes []*change
	for _, c := range in.Changes {
		changes, last = append(changes, changeOf(c)), drift.Later(last, c.Time)
	}
	var found *drift.Exception
	for _, e := range p.exceptions {
		if last.After(e.Expires) || !e.covers(subjects, changes) {
			continue
		}
		// An exception that reads a change covers none that is not known.
		unknownChanges := len(changes) == 0 || in.MoreChanges > 0 && !e.knowsUnlisted(in)
		if unknownChanges && !e.covers(subjects, []*change{nil}) {
			continue
		}
		covering := e.Exception
		if needsReview(in, e.ApprovedBy) {
			covering.ApprovedBy = ""
		}
		if found == nil || isBetter(covering, *found) {
			found = &covering
		}
	}
	return found
}

func isBetter(a, b drift.Exception) bool {
	if (a.ApprovedBy != "") != (b.ApprovedBy != "") {
		return a.ApprovedBy != ""
	}
	return a.Expires.After(b.Expires)
}

// needsReview reports whether an approval is only an exception for an incident. Nobody
// clears their own change, and no approval is about edits that went around Git.
func needsReview(in drift.Incident, approver string) bool {
	return slices.ContainsFunc(in.Changes, func(c drift.Change) bool { return c.Actor.Is(approver) }) ||
		slices.ContainsFunc(in.Edits, func(e drift.Edit) bool { return e.Flagged })
}

// knowsUnlisted reports whether the listed changes speak for those past the list's limit.
// Each of those repeats the operation and the role or user of one that is listed.
func (e exception) knowsUnlisted(in drift.Incident) bool {
	repeated := []string{"role", "eventName", "eventSource"}
	if !slices.ContainsFunc(in.Changes, func(c drift.Change) bool { return c.Actor.Role != "" }) {
		repeated = append(repeated, "arn")
	}
	return !slices.ContainsFunc(e.reads, func(member string) bool { return !slices.Contains(repeated, member) })
}

// covers reports whether the exception holds for every field and every change,
// since an incident does not always say which change touched which field.
func (e exception) covers(subjects []*subject, changes []*change) bool {
	for _, s := range subjects {
		for _, c := range changes {
			s.change = c
			if answer, _ := e.holds(s); answer != yes {
				return false
			}
		}
	}
	return true
}
