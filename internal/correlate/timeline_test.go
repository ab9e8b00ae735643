package correlate_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/replay"
)

// A timeline is evidence written by hand, under a poll of ten minutes.
type timeline struct {
	*testing.T
	rules    correlate.Rules
	now      time.Time
	since    time.Time
	evidence []drift.Evidence
	calls    int
}

func newTimeline(t *testing.T) *timeline {
	t.Parallel()
	return &timeline{T: t, rules: newRules(t, 10*time.Minute), now: origin(), since: origin()}
}

func (tl *timeline) at(offset string) *timeline {
	d, err := time.ParseDuration(offset)
	if err != nil {
		tl.Fatal(err)
	}
	tl.now = origin().Add(d)
	return tl
}

func (tl *timeline) add(e drift.Evidence) { tl.evidence = append(tl.evidence, e) }

func (tl *timeline) call(actor drift.Actor, service, name string, request, response object) {
	tl.calls++
	tl.add(drift.Call{
		EventID: fmt.Sprint("call-", tl.calls), Source: service + ".amazonaws.com", Name: name,
		Account: account, Region: region, Actor: actor, Request: request.json(), Response: response.json(),
	}.Evidence(tl.now, drift.ChannelLookup))
}

// down stops the collector until a later time.
func (tl *timeline) down(until string) {
	tl.add(watchedFor(tl.since, tl.now))
	tl.since = tl.at(until).now
}

func (tl *timeline) report() replay.Report {
	return replay.All(tl.rules, append(tl.evidence, watchedFor(tl.since, tl.now)), tl.now)
}

func (tl *timeline) want(lines ...string) []drift.Incident {
	tl.Helper()
	incidents := tl.report().Incidents
	if diff := cmp.Diff(lines, briefs(incidents)); diff != "" {
		tl.Fatalf("at %s (-want +got):\n%s", tl.now.Sub(origin()), diff)
	}
	return incidents
}

// A live is a managed resource on a timeline.
type live struct {
	drift.Observation
	tl           *timeline
	spec, status object
}

// ready adds a resource that was made at the origin and shows its spec in atProvider.
func (tl *timeline) ready(r drift.Resource, spec, status object) *live {
	l := &live{tl: tl, spec: spec, status: maps.Clone(spec)}
	maps.Copy(l.status, status)
	l.Observation = drift.Observation{
		Resource: r, Created: tl.now, Generation: 1, Ready: drift.Condition{Status: "True"},
		Synced: drift.Condition{Status: "True"},
	}
	l.publish()
	return l
}

func (l *live) publish() {
	l.Version++
	l.ForProvider, l.AtProvider = l.spec.json(), l.status.json()
	l.tl.add(l.Evidence(l.tl.now, drift.ChannelWatch))
	l.Listed = false
}

func (l *live) shows(field string, value any) {
	l.status[field] = value
	l.publish()
}

func (l *live) edit(manager, field string, value any) {
	l.spec[field] = value
	l.Generation++
	l.Writers = append(l.Writers[:len(l.Writers):len(l.Writers)],
		drift.Writer{Manager: manager, Time: l.tl.now, Fields: []string{"forProvider." + field}})
	l.publish()
}

func (l *live) updated(event string, count int) {
	l.tl.add(drift.Event{
		Resource: l.Resource, Name: event, Reason: drift.ReasonUpdated, Count: count, First: l.tl.now,
	}.Evidence(l.tl.now, drift.ChannelWatch))
}

func (tl *timeline) queue() *live {
	return tl.ready(managed("sqs.aws.upbound.io/v1beta1", "Queue", "orders"),
		object{"region": region, "visibilityTimeoutSeconds": 60, "tags": object{"team": "shop"}},
		object{"url": queueURL, "arn": "arn:aws:sqs:" + region + ":" + account + ":orders"})
}

func (tl *timeline) setTimeout(actor drift.Actor, seconds string) {
	tl.call(actor, "sqs", "SetQueueAttributes",
		object{"queueUrl": queueURL, "attributes": object{"VisibilityTimeout": seconds}}, nil)
}

// role is of the community provider, whose atProvider shows no setting.
func (tl *timeline) role() *live {
	l := tl.ready(managed("iam.aws.crossplane.io/v1beta1", "Role", "app"), object{},
		object{"arn": "arn:aws:iam::" + account + ":role/app"})
	l.spec["assumeRolePolicyDocument"] = `{"Statement":[]}`
	tl.evidence = tl.evidence[:len(tl.evidence)-1]
	l.publish()
	return l
}

func (tl *timeline) database() *live {
	return tl.ready(managed("rds.aws.upbound.io/v1beta3", "Instance", "ledger"),
		object{"region": region, "identifier": "ledger", "backupRetentionPeriod": 7},
		object{"arn": "arn:aws:rds:" + region + ":" + account + ":db:ledger", "publiclyAccessible": false})
}
