package coverage_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

const account = "111122223333"

// Times in these tests are minutes of one day, and now is minute 600.
func minute(m float64) time.Time {
	return time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC).Add(time.Duration(m * float64(time.Minute)))
}

func minutes(from, until float64) drift.Span {
	return drift.Span{From: minute(from), Until: minute(until)}
}

func plane(kind string) drift.Scope {
	return drift.Scope{Source: drift.SourceKubernetes, ControlPlane: "prod", GroupKind: kind}
}

func region(name string) drift.Scope {
	return drift.Scope{Source: drift.SourceCloudTrail, Account: account, Region: name}
}

func watched(from, until float64) drift.Evidence {
	return drift.Coverage{Scope: plane(""), Span: minutes(from, until)}.Evidence(drift.ChannelWatch)
}

func read(via drift.Channel, from, until float64) drift.Evidence {
	return drift.Coverage{Scope: region("us-east-1"), Span: minutes(from, until)}.Evidence(via)
}

func failed(scope drift.Scope, via drift.Channel, from, until float64, problem string) drift.Evidence {
	return drift.Coverage{Scope: scope, Span: minutes(from, until), Problem: problem}.Evidence(via)
}

func lost(from, until float64) drift.Evidence {
	return drift.Coverage{
		Scope: region("us-east-1"), Span: minutes(from, until), Problem: "a log file is cut short", Lost: true,
	}.Evidence(drift.ChannelS3)
}

func listed(until float64) drift.Evidence {
	return drift.Coverage{
		Scope: region("us-east-1"), Span: minutes(0, until), Problem: "no new file", Idle: true,
	}.Evidence(drift.ChannelS3)
}

func arrived(e drift.Evidence, at float64) drift.Evidence {
	e.Origin.Arrived = minute(at)
	return e
}

func trailCall(name, trail string, at float64) drift.Evidence {
	return drift.Call{
		EventID: fmt.Sprint(name, trail, at), Source: "cloudtrail.amazonaws.com", Name: name, Account: account,
		Region: "us-east-1",
		Actor:  drift.Actor{Name: "oncall@example.com"}, Request: drift.JSON(fmt.Sprintf(`{"name":%q}`, trail)),
	}.Evidence(minute(at), drift.ChannelS3)
}

func managedIn(account, region string, from float64) []coverage.Managed {
	return []coverage.Managed{
		{ControlPlane: "prod", Account: account, Region: region, Span: drift.Span{From: minute(from)}, Resources: 1},
	}
}

func describe(spots []coverage.BlindSpot) []string {
	var lines []string
	for _, s := range spots {
		until := fmt.Sprintf("%.0f", s.Until.Sub(minute(0)).Minutes())
		if s.Ongoing {
			until = "now"
		}
		where := s.Scope.ControlPlane + s.Scope.Region
		lines = append(lines, fmt.Sprintf("%s %s %.0f-%s", where, s.Cause, s.From.Sub(minute(0)).Minutes(), until))
	}
	return lines
}

func TestBlindSpots(t *testing.T) {
	const lookup, s3, file = drift.ChannelLookup, drift.ChannelS3, drift.ChannelFile
	type evidence = []drift.Evidence
	cases := map[string]struct {
		evidence evidence
		managed  []coverage.Managed
		from     time.Time
		want     []string
		detail   string // of the last spot
	}{
		"heartbeats and CloudTrail's ordinary lag leave none": {
			evidence: evidence{watched(0, 300), watched(0, 599.8), read(lookup, 0, 583)},
			managed:  managedIn(account, "us-east-1", 10),
		},
		"a collector that was down": {
			evidence: evidence{watched(0, 100), watched(130, 600)},
			want:     []string{"prod collector_down 100-130"},
		},
		"even a short gap between two watches": {
			evidence: evidence{watched(0, 100), watched(100.05, 600)},
			want:     []string{"prod collector_down 100-100"},
		},
		"a second collector fills the first one's gap": {
			evidence: evidence{watched(0, 100), watched(130, 600), watched(90, 140)},
		},
		"a collector that is silent until now": {
			evidence: evidence{watched(0, 590), read(lookup, 0, 500)},
			want:     []string{"us-east-1 collector_down 500-now", "prod collector_down 590-now"},
		},
		"a watch that had to relist": {
			evidence: evidence{
				watched(0, 100), failed(plane(""), drift.ChannelWatch, 100.2, 102.9, "the watch expired"),
				watched(103, 600),
			},
			want:   []string{"prod watch_broken 100-103"},
			detail: "the watch expired",
		},
		"a brief failure does not take the blame for a long silence": {
			evidence: evidence{
				watched(0, 100), failed(plane(""), drift.ChannelWatch, 399, 400, "refused"), watched(400, 600),
			},
			want: []string{"prod collector_down 100-397", "prod watch_broken 397-400"},
		},
		"a kind that may not be listed": {
			evidence: evidence{
				watched(0, 599.9), failed(plane("Key.kms.aws.upbound.io"), drift.ChannelWatch, 0, 599.9, "forbidden"),
			},
			want:   []string{"prod kind_unwatched 0-now"},
			detail: "forbidden",
		},
		"a kind that has since been allowed": {
			evidence: evidence{
				watched(0, 600), failed(plane("Key.kms.aws.upbound.io"), drift.ChannelWatch, 0, 40, "forbidden"),
			},
			want: []string{"prod kind_unwatched 0-40"},
		},
		"a region with resources and no source": {
			evidence: evidence{watched(0, 600), read(lookup, 0, 600)},
			managed:  managedIn(account, "eu-west-1", 10),
			want:     []string{"eu-west-1 not_read 10-now"},
		},
		"another account's trail does not count": {
			evidence: evidence{watched(0, 600), read(lookup, 0, 600)},
			managed:  managedIn("444455556666", "us-east-1", 10),
			want:     []string{"us-east-1 not_read 10-now"},
		},
		"resources of an unknown account are covered by any account of their region": {
			evidence: evidence{watched(0, 600), read(lookup, 0, 590)},
			managed:  managedIn("", "us-east-1", 10),
		},
		"resources that are older than the collector": {
			evidence: evidence{watched(100, 600), read(lookup, 85, 600)},
			managed:  managedIn(account, "us-east-1", 10),
			want:     []string{"prod not_watched 10-100", "us-east-1 not_read 10-85"},
		},
		"a creation in the watch's first second": {
			evidence: evidence{watched(0.01, 600), read(lookup, 0, 600)},
			managed:  managedIn(account, "us-east-1", 0),
		},
		"a failing source is a spot at once, without waiting out the lag": {
			evidence: evidence{
				read(lookup, 0, 580), failed(region("us-east-1"), lookup, 590, 595, "throttled"),
				failed(region("us-east-1"), lookup, 590, 599, "token expired"),
			},
			want:   []string{"us-east-1 source_failing 580-now"},
			detail: "token expired",
		},
		"a source that recovered and caught up": {
			evidence: evidence{
				arrived(failed(region("us-east-1"), lookup, 590, 595, "throttled"), 595),
				arrived(read(lookup, 0, 584), 599),
			},
		},
		"a backfill closes what it fills and no more": {
			evidence: evidence{read(lookup, 0, 100), read(lookup, 400, 600), read(file, 90, 300)},
			want:     []string{"us-east-1 collector_down 300-400"},
		},
		"a quiet region is not blamed on the collector that lists it": {
			evidence: evidence{read(s3, 0, 100), listed(584)},
			want:     []string{"us-east-1 trail_idle 100-now"},
			detail:   "no log file",
		},
		"the next log file closes a quiet period": {
			evidence: evidence{read(s3, 0, 100), listed(560), read(s3, 0, 580)},
		},
		"a collector that stops while a region is quiet": {
			evidence: evidence{read(s3, 0, 100), listed(400)},
			want:     []string{"us-east-1 trail_idle 100-400", "us-east-1 collector_down 400-now"},
		},
		"reading on does not make up for lost evidence": {
			evidence: evidence{read(s3, 0, 600), lost(100, 115)},
			want:     []string{"us-east-1 evidence_lost 100-115"},
			detail:   "cut short",
		},
		"evidence lost at one instant": {
			evidence: evidence{read(s3, 0, 600), lost(100, 100)},
			want:     []string{"us-east-1 evidence_lost 100-100"},
		},
		"another channel makes up for lost evidence": {
			evidence: evidence{read(s3, 0, 600), lost(100, 115), read(lookup, 0, 600)},
		},
		"a stopped trail, until that trail is started": {
			evidence: evidence{
				read(s3, 0, 600), trailCall("StopLogging", "audit", 100), trailCall("StartLogging", "other", 150),
				trailCall("StartLogging", "arn:aws:cloudtrail:us-east-1:"+account+":trail/audit", 200),
			},
			want:   []string{"us-east-1 logging_stopped 100-200"},
			detail: "oncall@example.com called StopLogging on the trail audit",
		},
		"a stopped trail may have logged other regions": {
			evidence: evidence{
				drift.Coverage{Scope: region("eu-west-1"), Span: minutes(0, 600)}.Evidence(drift.ChannelSQS),
				trailCall("StopLogging", "audit", 100),
			},
			want: []string{"eu-west-1 logging_stopped 100-now", "us-east-1 logging_stopped 100-now"},
		},
		"a deleted trail, until another is started": {
			evidence: evidence{
				read(s3, 0, 600), trailCall("StopLogging", "audit", 90), trailCall("DeleteTrail", "audit", 100),
				trailCall("StartLogging", "new", 200),
			},
			want: []string{"us-east-1 logging_stopped 90-200"},
		},
		"a stop and a start in one second leave doubt": {
			evidence: evidence{
				read(s3, 0, 600), trailCall("StopLogging", "audit", 100), trailCall("StartLogging", "audit", 100),
			},
			want: []string{"us-east-1 logging_stopped 100-now"},
		},
		"LookupEvents needs no trail": {
			evidence: evidence{read(s3, 0, 600), read(lookup, 0, 590), trailCall("StopLogging", "audit", 100)},
		},
		"spots are cut to the period": {
			evidence: evidence{watched(0, 50), watched(60, 100), watched(300, 590), watched(700, 800)},
			from:     minute(200),
			want:     []string{"prod collector_down 200-300", "prod collector_down 590-now"},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			within := coverage.Query{Period: drift.Span{From: c.from}, Now: minute(600)}
			// The cases about CloudTrail alone take a watch for granted.
			if c.evidence[0].Coverage.Scope.Source == drift.SourceCloudTrail {
				c.evidence = append(c.evidence, watched(0, 600))
			}
			report := coverage.ExpectedCollectors(nil).Survey(c.evidence, c.managed, within)
			if diff := cmp.Diff(c.want, describe(report.BlindSpots)); diff != "" {
				t.Fatalf("blind spots (-want +got):\n%s", diff)
			}
			for i, spot := range report.BlindSpots {
				if spot.Detail == "" || spot.Remedy == "" ||
					i == len(c.want)-1 && !strings.Contains(spot.Detail, c.detail) {
					t.Errorf("spot has detail %q and remedy %q, want both, and %q in the last",
						spot.Detail, spot.Remedy, c.detail)
				}
			}

			random := rand.New(rand.NewPCG(1, 2))
			for range 20 {
				again := slices.Concat(c.evidence, c.evidence[:random.IntN(len(c.evidence))])
				random.Shuffle(len(again), func(i, j int) { again[i], again[j] = again[j], again[i] })
				if diff := cmp.Diff(report,
					coverage.ExpectedCollectors(nil).Survey(again, c.managed, within)); diff != "" {
					t.Fatalf("order and repeats made a difference:\n%s", diff)
				}
			}
		})
	}
}

func TestUnknownAccountsAreSaid(t *testing.T) {
	for account, want := range map[string]bool{"": true, "111122223333": false} {
		if got := coverage.ExpectedCollectors(nil).Survey(nil, managedIn(account, "eu-west-1", 0),
			over(0, 60)).UnknownAccounts; got != want {
			t.Errorf("account %q: got %v", account, got)
		}
	}
}

func TestSources(t *testing.T) {
	unidentified := drift.Scope{Source: drift.SourceCloudTrail, Region: "us-east-1"}
	got := coverage.ExpectedCollectors(nil).Survey([]drift.Evidence{
		watched(0, 599),
		failed(plane("Key.kms.aws.upbound.io"), drift.ChannelWatch, 0, 599, "forbidden"),
		read(drift.ChannelFile, 0, 10),
		failed(unidentified, drift.ChannelLookup, 0, 5, "no credentials"),
		read(drift.ChannelLookup, 0, 585),
		read(drift.ChannelS3, 0, 400),
		failed(region("us-west-2"), drift.ChannelLookup, 0, 599, "denied"),
	}, nil, upTo(600)).Sources
	want := []coverage.Source{
		{
			Scope: plane(""), Channel: drift.ChannelWatch, State: coverage.Current, ReadSince: minute(0),
			ReadUntil: minute(599),
		},
		{
			Scope: region("us-east-1"), Channel: drift.ChannelFile, State: coverage.Imported, ReadSince: minute(0),
			ReadUntil: minute(10),
		},
		{
			Scope: region("us-east-1"), Channel: drift.ChannelLookup, State: coverage.Current, ReadSince: minute(0),
			ReadUntil: minute(585),
		},
		{
			Scope: region("us-east-1"), Channel: drift.ChannelS3, State: coverage.Silent, ReadSince: minute(0),
			ReadUntil: minute(400),
		},
		{Scope: region("us-west-2"), Channel: drift.ChannelLookup, State: coverage.Failing, Problem: "denied"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("sources (-want +got):\n%s", diff)
	}
}

func TestStates(t *testing.T) {
	const s3, sqs = drift.ChannelS3, drift.ChannelSQS
	type evidence = []drift.Evidence
	failure := func(via drift.Channel, until float64) drift.Evidence {
		return arrived(failed(region("us-east-1"), via, until-10, until, "denied"), until)
	}
	for name, c := range map[string]struct {
		evidence evidence
		want     []coverage.State
	}{
		"a queue whose failures go on":      {evidence{failure(sqs, 598.5)}, []coverage.State{coverage.Failing}},
		"a queue whose failures have ended": {evidence{failure(sqs, 590)}, nil},
		"a source that never worked, and whose collector has stopped": {
			evidence{failure(drift.ChannelLookup, 590)}, []coverage.State{coverage.Silent},
		},
		"a backfill of long ago that is failing now": {
			evidence{arrived(failure(s3, 100), 599)}, []coverage.State{coverage.Failing},
		},
		"a quiet region": {
			evidence{read(s3, 0, 100), listed(584)}, []coverage.State{coverage.Idle},
		},
		"a region that was quiet from the start": {evidence{listed(584)}, []coverage.State{coverage.Idle}},
		"a region that is quiet within the lag": {
			evidence{read(s3, 0, 560), listed(584)}, []coverage.State{coverage.Current},
		},
		"a quiet region that is listed no longer": {
			evidence{read(s3, 0, 100), listed(500)}, []coverage.State{coverage.Silent},
		},
		"a quiet region that begins to fail": {
			evidence{read(s3, 0, 100), arrived(listed(580), 595), failure(s3, 599)}, []coverage.State{coverage.Failing},
		},
		"a quiet region that has recovered": {
			evidence{read(s3, 0, 100), failure(s3, 595), arrived(listed(584), 599)}, []coverage.State{coverage.Idle},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []coverage.State
			for _, source := range coverage.ExpectedCollectors(nil).Survey(c.evidence, nil, upTo(600)).Sources {
				got = append(got, source.State)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("states (-want +got):\n%s", diff)
			}
		})
	}
}

func TestBears(t *testing.T) {
	elsewhere := trailCall("StopLogging", "audit", 1)
	elsewhere.Call.Source = "example.amazonaws.com"
	for _, c := range []struct {
		evidence drift.Evidence
		want     bool
	}{
		{watched(0, 1), true},
		{trailCall("DeleteTrail", "audit", 1), true},
		{trailCall("AddTags", "audit", 1), false},
		{elsewhere, false},
		{drift.Observation{}.Evidence(minute(1), drift.ChannelWatch), false},
	} {
		if got := coverage.Relevant(c.evidence); got != c.want {
			t.Errorf("Bears(%s) = %t", c.evidence.ID, got)
		}
	}
}
