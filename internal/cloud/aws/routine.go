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
	by, doc := callerOf(call.Actor), c.document(call)
	if isGrantForService(call, doc) {
		by = catalog.Service
	}
	whole := isAutoscaling(call.Actor) || isBareRotation(call, doc) ||
		by == catalog.Program && isRuleForTargets(call, doc)
	mark := func(w *catalog.Write) {
		w.Routine = whole || c.entries.IsRoutine(by, call.Service(), call.Name, w.Key)
	}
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

// isAutoscaling reports whether the caller is Application Auto Scaling, which moves nothing but capacity.
func isAutoscaling(actor drift.Actor) bool {
	return strings.Contains(actor.ARN, ":assumed-role/AWSServiceRoleForApplicationAutoScaling") ||
		actor.Channel == drift.ToolService &&
			strings.HasSuffix(actor.UserAgent, "application-autoscaling.amazonaws.com")
}

// isBareRotation reports whether a call rotates a secret now, and does not set how it is rotated.
func isBareRotation(call drift.Call, doc document.Node) bool {
	return call.Name == "RotateSecret" && doc.Member("rotationLambdaARN").Blank() && doc.Member("rotationRules").Blank()
}

// isRuleForTargets reports whether a call only lets a load balancer's group reach the
// targets, as the load balancer controller marks such a rule. One for addresses never does.
func isRuleForTargets(call drift.Call, doc document.Node) bool {
	if !strings.HasSuffix(call.Name, "SecurityGroupIngress") {
		return false
	}
	permissions, _ := doc.All("ipPermissions")
	isOther := func(p document.Node) bool {
		groups, _ := p.All("groups")
		isUnmarked := func(g document.Node) bool {
			return !strings.HasPrefix(g.First("description"), "elbv2.k8s.aws/targetGroupBinding=")
		}
		hasAddresses := p.First("ipRanges.cidrIp|ipv6Ranges.cidrIpv6|prefixListIds.prefixListId") != ""
		return hasAddresses || len(groups) == 0 || slices.ContainsFunc(groups, isUnmarked)
	}
	return len(permissions) > 0 && !slices.ContainsFunc(permissions, isOther)
}
