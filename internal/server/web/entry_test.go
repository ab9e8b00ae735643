package web

import (
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestAct(t *testing.T) {
	for want, fields := range map[string][]drift.Field{
		"deleted":                            {{Path: "(exists)", Desired: "true"}},
		"changed":                            {{Path: "(unknown)", DesiredUnknown: true, ObservedUnknown: true}},
		"added ingress[tcp 22 0.0.0.0/0] to": {{Path: "ingress[tcp 22 0.0.0.0/0]", Observed: "true"}},
		"removed tags[owner] from":           {{Path: "tags[owner]", Desired: `"billing"`}},
		"changed tags[team] on":              {{Path: "tags[team]", DesiredUnknown: true, Observed: `"web"`}},
		"changed acl and policy on":          {{Path: "acl"}, {Path: "policy"}},
		"changed acl and 2 other fields on":  {{Path: "acl"}, {Path: "policy"}, {Path: "logging"}},
	} {
		if got := (entry{Incident: drift.Incident{Fields: fields}}).Verb(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEveryOutcomeEndsTheSentence(t *testing.T) {
	for _, outcome := range drift.Outcomes() {
		if (entry{Incident: drift.Incident{Outcome: outcome}}).OutcomeText() == "" {
			t.Errorf("%s has no wording", outcome)
		}
	}
}
