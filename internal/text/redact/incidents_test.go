package redact_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

// A destination is an API destination of EventBridge, declared with the key hunter1.
// Its evidence is as it was before anything redacted it.
type destination struct{ tag string }

func (d destination) seen(minute int, key string) drift.Evidence {
	const fields = `"invocationEndpoint":%q,"name":"pager","region":"eu-west-1"`
	status := fmt.Sprintf(`{"arn":"arn:aws:events:eu-west-1:111122223333:api-destination/pager",`+fields, endpoint(key))
	if d.tag != "" {
		status += fmt.Sprintf(`,"tags":{"alerts":%q}`, d.tag)
	}
	e := drift.Observation{
		Resource: drift.Resource{
			ControlPlane: "prod", APIVersion: "cloudwatchevents.aws.upbound.io/v1beta1", Kind: "APIDestination",
			Name: "pager", UID: "uid",
		},
		Version: uint64(minute + 1), Generation: 1, Created: pipelinetest.At(0), ExternalName: "pager",
		ForProvider: drift.JSON(fmt.Sprintf("{"+fields+"}", endpoint("hunter1"))), AtProvider: drift.JSON(status + "}"),
		Ready: drift.Condition{Status: "True"}, Synced: drift.Condition{Status: "True"},
	}.Evidence(pipelinetest.At(time.Duration(minute)*time.Minute), drift.ChannelWatch)
	e.ID = fmt.Sprint("seen", minute)
	return e
}

func updated(minute int, role, key string) drift.Evidence {
	return drift.Call{
		EventID: fmt.Sprint("call-", minute), Source: "events.amazonaws.com", Name: "UpdateApiDestination",
		Account: pipelinetest.Account, Region: pipelinetest.Region,
		Actor:   drift.Actor{Name: "x", ARN: role, Role: role},
		Request: drift.JSON(fmt.Sprintf(`{"name":"pager","invocationEndpoint":%q}`, endpoint(key))),
	}.Evidence(pipelinetest.At(time.Duration(minute)*time.Minute), drift.ChannelLookup)
}

func incidents(t *testing.T, rules correlate.Rules, evidence ...drift.Evidence) []drift.Incident {
	t.Helper()
	evidence = slices.Concat(evidence, pipelinetest.Watched("prod", 0, 3*time.Hour))
	found := replay.All(rules, evidence, time.Time{}).Incidents
	if text := fmt.Sprintf("%+v", found); strings.Contains(text, "hunter") || text != drift.WithoutDigests(text) {
		t.Errorf("a key or a digest is shown: %s", text)
	}
	return found
}

func TestEndpointsDriftByTheirKeysUnderAnyHashKey(t *testing.T) {
	const person = "arn:aws:iam::111122223333:role/admin"
	d, rules := destination{tag: endpoint("hunter9")}, pipelinetest.Rules(t)
	stories := map[string]struct {
		evidence []drift.Evidence
		want     drift.Outcome
	}{
		"nothing happens": {evidence: []drift.Evidence{d.seen(0, "hunter1"), d.seen(60, "hunter1")}},
		"the declared one is written": {
			evidence: []drift.Evidence{d.seen(0, "hunter1"), updated(50, person, "hunter1"), d.seen(60, "hunter1")},
		},
		"only Kubernetes shows it": {
			[]drift.Evidence{d.seen(0, "hunter1"), d.seen(60, "hunter2"), d.seen(61, "hunter1")}, drift.Reverted,
		},
		"the provider puts it back": {
			[]drift.Evidence{
				d.seen(0, "hunter1"), updated(50, person, "hunter2"), updated(55, pipelinetest.Provider, "hunter1"),
				d.seen(60, "hunter1"),
			},
			drift.Reverted,
		},
		"a person puts it back": {
			[]drift.Evidence{
				d.seen(0, "hunter1"), updated(50, person, "hunter2"), updated(52, person, "hunter1"),
				d.seen(60, "hunter1"),
			},
			drift.Undone,
		},
	}
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			want := incidents(t, rules, story.evidence...)
			if len(want) != min(len(story.want), 1) {
				t.Fatalf("got %+v, want the outcome %q", want, story.want)
			}
			for _, in := range want {
				got := fmt.Sprint(in.Outcome, " ", in.Fields[0].Path, " ", in.Fields[0].Observed)
				if got != fmt.Sprintf("%s invocationEndpoint %q", story.want, endpoint("[redacted]~changed")) {
					t.Errorf("got %s", got)
				}
			}
			// The upgrade, or a new ledger key, comes before each piece in turn.
			for switched := range story.evidence {
				upgraded, rotated := slices.Clone(story.evidence), slices.Clone(story.evidence)
				for i, e := range story.evidence {
					rotated[i] = keyed(e, "old")
					if i >= switched {
						upgraded[i], rotated[i] = keyed(e, "new"), keyed(e, "new")
					}
				}
				for _, evidence := range [][]drift.Evidence{upgraded, rotated} {
					if diff := cmp.Diff(outlines(want), outlines(incidents(t, rules, evidence...))); diff != "" {
						t.Errorf("with a new hash key from piece %d on (-want +got):\n%s", switched, diff)
					}
				}
			}
		})
	}
}

func outlines(incidents []drift.Incident) (all []string) {
	for _, in := range incidents {
		all = append(all, fmt.Sprint(in.ID, in.Outcome, in.Window.Start, in.Window.End, in.Changes, in.Edits))
	}
	return all
}

func TestAURLThatWasRedactedWholeHasNotChanged(t *testing.T) {
	before := destination{tag: drift.Redacted}.seen(0, "hunter1")
	after := destination{tag: "https://hooks.slack.com/services/T0/B0/hunter9"}.seen(60, "hunter1")
	if found := incidents(t, pipelinetest.Rules(t), before, keyed(after, "new")); len(found) > 0 {
		t.Errorf("got %+v", found)
	}
}

func TestASnapshotUnderAnotherHashKeyIsNotUsed(t *testing.T) {
	e := destination{}.seen(60, "hunter1")
	id, state := e.Observation.Resource.ID(), keyed(e, "old").Observation.AtProvider
	for hashKey, want := range map[string]bool{"old": true, "new": false} {
		if _, got := redact.Comparable(id, []drift.Evidence{keyed(e, hashKey)}, state); got != want {
			t.Errorf("with evidence under the %s key: got %t", hashKey, got)
		}
	}
}
