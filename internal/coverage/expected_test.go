package coverage_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func by(collector string, e drift.Evidence) drift.Evidence {
	e.Origin.Collector = collector
	return e
}

func TestRoster(t *testing.T) {
	retired := coverage.ExpectedCollectors{"prod": minute(300)}
	manages := func(plane string) coverage.Managed {
		return coverage.Managed{
			ControlPlane: plane, Account: account, Region: "us-east-1", Span: drift.Span{From: minute(0)},
		}
	}
	dev := drift.Coverage{
		Scope: drift.Scope{Source: drift.SourceKubernetes, ControlPlane: "dev"}, Span: minutes(0, 600),
	}.Evidence(drift.ChannelWatch)
	ownTrail := by("prod", read(drift.ChannelLookup, 0, 285))
	for name, c := range map[string]struct {
		roster   coverage.ExpectedCollectors
		evidence []drift.Evidence
		managed  []coverage.Managed
		want     []string
	}{
		"spots before the retirement stay, and end with it": {
			retired, []drift.Evidence{watched(0, 100), watched(120, 280)}, nil,
			[]string{"prod retired", "prod collector_down 100-120", "prod collector_down 280-300"},
		},
		"one that is retired later is silent until then": {
			coverage.ExpectedCollectors{"prod": minute(700)}, []drift.Evidence{watched(0, 280)}, nil,
			[]string{"prod silent", "prod collector_down 280-600"},
		},
		"one that runs on is current, and need not have": {
			retired, []drift.Evidence{watched(0, 400), watched(500, 600)}, nil, []string{"prod current"},
		},
		"failures while it is torn down do not count": {
			retired,
			[]drift.Evidence{
				watched(0, 300), failed(plane(""), drift.ChannelWatch, 300, 600, "refused"),
				failed(plane("Bucket"), drift.ChannelWatch, 290, 600, "denied"),
			}, nil,
			[]string{"prod retired", "prod kind_unwatched 290-300"},
		},
		"its CloudTrail goes with it": {
			retired, []drift.Evidence{watched(0, 300), ownTrail}, []coverage.Managed{manages("prod")},
			[]string{"prod retired", account + " retired", account + " collector_down 285-300"},
		},
		"but not if another still needs it": {
			retired, []drift.Evidence{watched(0, 300), dev, ownTrail},
			[]coverage.Managed{manages("prod"), manages("dev")},
			[]string{"dev current", "prod retired", account + " silent", account + " collector_down 285-600"},
		},
		"unless someone else reads it": {
			retired, []drift.Evidence{watched(0, 300), dev, ownTrail, by("trail", read(drift.ChannelS3, 0, 590))},
			[]coverage.Managed{manages("dev")},
			[]string{"dev current", "prod retired", account + " retired", account + " current"},
		},
		"one that never reported is missed": {
			coverage.ExpectedCollectors{"dev": {}, "prod": {}, "trail": {}, "gone": minute(1)},
			[]drift.Evidence{watched(10, 600), by("trail", read(drift.ChannelS3, 20, 590))}, nil,
			[]string{"dev silent", "prod current", account + " current", "dev not_watched 10-600"},
		},
		"retiring one that never reported does not erase that": {
			coverage.ExpectedCollectors{"dev": minute(300), "later": minute(700)}, []drift.Evidence{watched(10, 600)},
			nil,
			[]string{
				"dev retired", "later silent", "prod current", "dev not_watched 10-300", "later not_watched 10-600",
			},
		},
		"one that joined later is not missed before": {
			coverage.ExpectedCollectors{"prod": {}}, []drift.Evidence{dev, watched(700, 800)}, nil,
			[]string{"dev current"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			report := c.roster.Survey(c.evidence, c.managed, upTo(600))
			var got []string
			for _, s := range report.Sources {
				got = append(got, fmt.Sprint(s.Scope.ControlPlane, s.Scope.Account, " ", s.State))
			}
			for _, s := range report.BlindSpots {
				got = append(got, fmt.Sprintf("%s%s %s %g-%g", s.Scope.ControlPlane, s.Scope.Account, s.Cause,
					s.From.Sub(minute(0)).Minutes(), s.Until.Sub(minute(0)).Minutes()))
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
