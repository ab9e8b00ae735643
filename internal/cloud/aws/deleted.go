package aws

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/generated"
	"github.com/driftwindow/driftwindow/internal/cloud/aws/target"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// Deleted returns the identifiers in a call that deletes something, as its name or the catalog says.
// A name is left out if the call also gives the ARN that ends in it.
func (c *Cloud) Deleted(call drift.Call) (identifiers []string) {
	action, _ := verb(call.Name)
	deletes := slices.Contains([]string{"Delete", "Terminate", "Deregister", "Release"}, action)
	deletesKind := func(entry *generated.Call) bool { return entry.Action == generated.Delete && !entry.Kind.Part }
	listed := slices.ContainsFunc(c.generated.Service(call.Service()).Calls(call.Name), deletesKind)
	if !deletes && !listed && call.Name != "ScheduleKeyDeletion" {
		return nil
	}
	targets := target.Of(call)
	for _, t := range targets {
		isItsARN := func(other target.Target) bool {
			id := parseIdentifier(other.Value)
			return id.arn != "" && id.name == t.Value
		}
		if !slices.ContainsFunc(targets, isItsARN) {
			identifiers = append(identifiers, t.Value)
		}
	}
	return identifiers
}
