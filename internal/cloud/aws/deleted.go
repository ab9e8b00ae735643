package aws

import (
	"slices"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/target"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// Deleted returns the identifiers in a call whose name says that it deletes something.
func (*Cloud) Deleted(call drift.Call) (identifiers []string) {
	action, _ := verb(call.Name)
	deletes := slices.Contains([]string{"Delete", "Terminate", "Deregister", "Release"}, action)
	if !deletes && call.Name != "ScheduleKeyDeletion" {
		return nil
	}
	for _, t := range target.Of(call) {
		identifiers = append(identifiers, t.Value)
	}
	return identifiers
}
