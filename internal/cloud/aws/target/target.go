// Package target tells what an AWS call changed from what it only mentions.
// AWS names its calls verb first and its members after the things that they
// identify, so the rules compare the two and need no list of calls.
package target

import (
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A Target is a name, ID, ARN or URL, and the member of the request or the
// response that held it. One resource may be several Targets.
type Target struct{ Member, Value string }

// Of returns what a call changed or made, each value once.
func Of(c drift.Call) []Target {
	a := parseAction(c.Name)
	if a.uses() {
		return nil
	}
	if c.Omitted() {
		return withoutRequest(c, a)
	}
	return ofParameters(c, a)
}

func ofParameters(c drift.Call, a action) []Target {
	request, response := identifiers(c.Request, c.Service(), a), identifiers(c.Response, c.Service(), a)

	var found members
	if a.makes() {
		found = made(a, request, response)
	}
	// A route or a tag has no identity: making one changes what holds it.
	if len(found) == 0 && (!a.makes() || a.isPart()) {
		found = changed(a, request, response)
		if len(found) == 0 && len(c.Resources) == 1 {
			return []Target{{"resources", c.Resources[0]}}
		}
	}

	var targets []Target
	seen := map[string]bool{}
	for _, m := range found {
		if !seen[m.Value] {
			seen[m.Value] = true
			targets = append(targets, m.Target)
		}
	}
	return targets
}

// made returns the identifiers of the thing that the call is named after. All
// else in such a call is what the new thing refers to.
func made(a action, request, response members) members {
	named := func(m *member) bool { return m.near && (m.stem == "" || a.isHead(m.stem)) }
	asked, given := request.where(named), response.where(named)
	if len(given) == 0 && !slices.ContainsFunc(asked, func(m *member) bool { return m.stem != "" }) {
		// The answer may call it something else: AllocateAddress gives an allocationId.
		echoed := map[string]bool{}
		for _, m := range request {
			echoed[m.stem] = true
		}
		isNew := func(m *member) bool { return m.top && m.suffixed && !echoed[m.stem] && m.stem != "publicip" }
		given = response.where(isNew).ifOneKind()
	}
	return slices.Concat(asked, given)
}

// changed returns the identifiers of the existing thing that the call acts on.
func changed(a action, request, response members) members {
	found := subject(a, request.where(func(m *member) bool { return m.near }))
	if len(found) == 0 {
		return response.where(func(m *member) bool { return m.near && (m.stem == "" || a.isHead(m.stem)) })
	}
	kinds := found.kinds()
	// The response may know it by other identifiers, or name a new link to it.
	aliases := response.where(func(m *member) bool {
		if m.stem == "" {
			return m.near && (kinds[""] || a.isHead(found[0].stem))
		}
		return m.near && kinds[m.stem] || a.links() && m.top && (m.stem == "association" || m.stem == "attachment")
	})
	// Its rules have IDs of their own, which are found at any depth.
	rules := slices.Concat(request, response).where(func(m *member) bool {
		holder, ok := strings.CutSuffix(m.stem, "rule")
		return ok && m.suffixed && holder != "" && a.position(holder) == 0
	})
	return slices.Concat(found, aliases, rules)
}

// subject picks, among a request's identifiers, those of the thing acted on.
// It takes the first of these readings that fits.
func subject(a action, request members) members {
	// Beside another identifier, a list of bare IDs names that thing's pieces.
	alone := len(request.kinds()) == 1
	bare := request.where(func(m *member) bool { return m.stem == "" && (alone || !m.listed) })
	head := earliest(a, request.where(func(m *member) bool { return a.isHead(m.stem) }))
	others := request.where(func(m *member) bool { return !a.isHead(m.stem) })
	owner := earliest(a, others.where(func(m *member) bool { return !m.inList }))
	if len(owner) == 0 {
		owner = earliest(a, others)
	}
	top := request.where(func(m *member) bool { return m.top && m.suffixed })
	single := func(m *member) bool { return !m.listed && !m.inList }

	switch {
	// AttachRolePolicy and PutRolePolicy change the role, not a policy of that
	// name, and AddListenerCertificates the listener.
	case len(owner) > 0 && (a.isPart() || !slices.ContainsFunc(head, single)):
		return slices.Concat(owner, bare)
	// AttachVolume changes both ends. A list of things to attach is a setting's value.
	case a.links():
		return slices.Concat(head, top).where(single)
	// DeleteRule changes the rule, not its event bus.
	case len(head)+len(bare) > 0:
		return slices.Concat(head, bare)
	}
	// CreateTags has a resourceId, and ReplaceRoute a routeTableId.
	isGeneric := func(m *member) bool { return m.stem == "resource" || m.suffixed && a.begins(m.stem) }
	if found := request.where(isGeneric); len(found) > 0 {
		return found
	}
	// The name says nothing of it, as in AddPermission. Of several candidates,
	// those that hold settings come before those that hold other resources.
	for _, holder := range []string{
		"rule", "function", "targetgroup", "autoscalinggroup", "table", "stream", "repository",
		"topic", "queue", "secret", "stack", "routetable", "instance", "userpool", "allocation",
	} {
		if found := request.where(func(m *member) bool { return m.top && m.stem == holder }); len(found) > 0 {
			return found
		}
	}
	return top.ifOneKind()
}

// earliest returns the members whose kind comes first in the call's name.
func earliest(a action, candidates members) members {
	for position := range a.nouns {
		found := candidates.where(func(m *member) bool { return a.position(m.stem) == position })
		if len(found) > 0 {
			return found
		}
	}
	return nil
}
