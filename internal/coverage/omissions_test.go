package coverage_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestWhatCloudTrailLeftOutIsABlindSpot(t *testing.T) {
	const s3, lookup = drift.ChannelS3, drift.ChannelLookup
	left := func(how drift.Omission, service string, from, until float64) drift.Evidence {
		return drift.Coverage{
			Scope: region("us-east-1"), Span: minutes(from, until), Lost: true, Omission: how, Service: service,
			Problem: string(how) + service,
		}.Evidence(s3)
	}
	const selectors = drift.OmittedBySelectors
	type spot struct {
		Cause   coverage.Cause
		Service string
		Span    drift.Span
		Ongoing bool
	}
	for name, c := range map[string]struct {
		evidence []drift.Evidence
		want     []spot
	}{
		"a service, still": {
			[]drift.Evidence{read(s3, 0, 585), left(selectors, "kms", 100, 585)},
			[]spot{{coverage.NotLogged, "kms", minutes(100, 600), true}},
		},
		"all writes, for a time": {
			[]drift.Evidence{read(s3, 0, 585), left(selectors, "", 100, 200)},
			[]spot{{coverage.NotLogged, "", minutes(100, 200), false}},
		},
		"a trail that delivers nothing is not merely idle": {
			[]drift.Evidence{read(s3, 0, 100), listed(585), left(selectors, "", 100, 585)},
			[]spot{{coverage.NotLogged, "", minutes(100, 600), true}},
		},
		"LookupEvents fills in for selectors": {
			[]drift.Evidence{read(s3, 0, 585), left(selectors, "", 100, 585), read(lookup, 150, 585)},
			[]spot{{coverage.NotLogged, "", minutes(100, 150), false}},
		},
		"nothing fills in for parameters": {
			[]drift.Evidence{read(s3, 0, 585), left(drift.OmittedParameters, "iam", 100, 101), read(lookup, 0, 585)},
			[]spot{{coverage.ParametersOmitted, "iam", minutes(100, 101), false}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			report := coverage.ExpectedCollectors{}.Survey(append(c.evidence, watched(0, 600)),
				managedIn(account, "us-east-1", 0),
				coverage.Query{Period: minutes(0, 600), Now: minute(600)})
			var got []spot
			for _, s := range report.BlindSpots {
				got = append(got, spot{s.Cause, s.Service, s.Span, s.Ongoing})
				if s.Detail == "" || s.Remedy == "" {
					t.Errorf("%+v lacks its detail or remedy", s)
				}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if report.EverythingWatched == slices.ContainsFunc(got, func(s spot) bool { return s.Ongoing }) {
				t.Errorf("everything is watched: %t", report.EverythingWatched)
			}
		})
	}
}

func TestASourceSaysThatItsSelectorsAreUnknown(t *testing.T) {
	claim := read(drift.ChannelS3, 0, 585)
	claim.Coverage.Caveat, claim.Coverage.Unconfirmed = "the selectors cannot be read", "kms"
	report := coverage.ExpectedCollectors{}.Survey([]drift.Evidence{watched(0, 600), claim},
		managedIn(account, "us-east-1", 0),
		coverage.Query{Period: minutes(0, 600), Now: minute(600)})
	if len(report.BlindSpots) > 0 || report.Sources[1].Caveat != claim.Coverage.Caveat || report.EverythingWatched {
		t.Errorf("got %+v, want a caveat, no blind spot and no all-clear", report)
	}
}
