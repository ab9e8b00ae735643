package aws

import (
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// markRoutine marks the writes that are what the resource is for.
func (c *Cloud) markRoutine(call drift.Call, effect *catalog.Effect) {
	by := callerOf(call.Actor)
	if isGrantForService(call, c.document(call)) {
		by = catalog.Service
	}
	mark := func(w *catalog.Write) { w.Routine = c.entries.IsRoutine(by, call.Service(), call.Name, w.Key) }
	for i := range effect.Writes {
		mark(&effect.Writes[i])
	}
	for i := range effect.Possible {
		mark(&effect.Possible[i])
	}
	if effect.Rest != nil {
		mark(effect.Rest)
	}
}

// callerOf tells automation from people, who sign in or use a tool that is made for them.
func callerOf(actor drift.Actor) catalog.Caller {
	signedIn := actor.Type == "Root" || strings.Contains(actor.ARN, ":assumed-role/AWSReservedSSO_")
	switch {
	case actor.Channel == drift.ToolService:
		return catalog.Service
	case actor.Channel == drift.ToolAPI && !signedIn:
		return catalog.Program
	}
	return catalog.Anyone
}

// isGrantForService reports whether a service takes or gives up a grant in a caller's name, as EBS
// does to attach a volume. The record has only AWS's own user agent, which the console sends too.
func isGrantForService(call drift.Call, doc document.Node) bool {
	if call.Service() != "kms" || call.Actor.UserAgent != "AWS Internal" {
		return false
	}
	isService := func(principal string) bool { return !strings.HasPrefix(principal, "arn:") }
	return call.Name == "RetireGrant" || slices.ContainsFunc(doc.Texts("retiringPrincipal|granteePrincipal"), isService)
}
