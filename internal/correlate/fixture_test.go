package correlate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
)

const (
	plane        = "prod"
	account      = "111122223333"
	region       = "eu-west-1"
	providerRole = "arn:aws:iam::" + account + ":role/crossplane"
)

func origin() time.Time { return time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC) }

func newRules(t testing.TB, poll time.Duration) correlate.Rules {
	t.Helper()
	clouds, err := ruleset.Clouds()
	if err != nil {
		t.Fatal(err)
	}
	return correlate.Rules{
		Clouds: clouds, Controllers: ruleset.Controllers(), ProviderPrincipals: []string{providerRole},
		PollInterval: poll,
	}
}

type object map[string]any

func (o object) json() drift.JSON {
	if o == nil {
		return ""
	}
	text, err := json.Marshal(o, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return drift.JSON(text)
}

func managed(apiVersion, kind, name string) drift.Resource {
	return drift.Resource{ControlPlane: plane, APIVersion: apiVersion, Kind: kind, Name: name, UID: kind + "-" + name}
}

func person(name string) drift.Actor {
	return drift.Actor{
		Name: name, ARN: "arn:aws:sts::" + account + ":assumed-role/admin/" + name,
		Role: "arn:aws:iam::" + account + ":role/admin",
	}
}

func controlPlane() drift.Actor {
	return drift.Actor{
		Name: "1", ARN: "arn:aws:sts::" + account + ":assumed-role/crossplane/1", Role: providerRole,
		Channel: drift.ToolCrossplane,
	}
}

func watchedFor(from, until time.Time) drift.Evidence {
	scope := drift.Scope{Source: drift.SourceKubernetes, ControlPlane: plane}
	return drift.Coverage{Scope: scope, Span: drift.Span{From: from, Until: until}}.Evidence(drift.ChannelWatch)
}

func readFor(from, until time.Time) drift.Evidence {
	scope := drift.Scope{Source: drift.SourceCloudTrail, Account: account, Region: region}
	return drift.Coverage{Scope: scope, Span: drift.Span{From: from, Until: until}}.Evidence(drift.ChannelLookup)
}

// brief puts an incident in a line, with times counted from the origin.
func brief(i drift.Incident) string {
	bounds := func(e drift.Edge) string {
		return fmt.Sprintf("%s..%s", e.Earliest.Sub(origin()), e.Latest.Sub(origin()))
	}
	end, actor := "open", string(i.Attribution)
	if i.Window.End != nil {
		end = bounds(*i.Window.End)
	}
	if i.Actor != nil {
		actor = i.Actor.Name
	}
	var paths []string
	for _, field := range i.Fields {
		paths = append(paths, field.Path)
	}
	return fmt.Sprintf("%s %s %s from %s to %s by %s",
		i.Resource.Kind, strings.Join(paths, ","), i.Outcome, bounds(i.Window.Start), end, actor)
}

func briefs(incidents []drift.Incident) []string {
	var lines []string
	for _, incident := range incidents {
		lines = append(lines, brief(incident))
	}
	return lines
}
