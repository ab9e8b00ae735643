package verify_test

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/ledger/bundle"
	"github.com/driftwindow/driftwindow/internal/ledger/signoff"
	"github.com/driftwindow/driftwindow/internal/ledger/verify"
	"github.com/driftwindow/driftwindow/internal/server/api"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

// withholding returns the bundle with only the digests of the evidence that holds some text.
func (f folder) withholding(key *ledger.Key, text string) folder {
	lines := []string{f[bundle.WithheldFile]}
	for line := range strings.Lines(f[bundle.EvidenceFile]) {
		if strings.Contains(line, text) {
			lines = append(lines, ledger.Sum(strings.TrimSuffix(line, "\n")).String()+"\n")
		}
	}
	digests := strings.Join(lines, "")
	f = f.with(bundle.EvidenceFile, without(text)).with(bundle.WithheldFile, func(string) string { return digests })
	count := fmt.Sprintf(`"withheld": %d`, strings.Count(digests, "\n"))
	f[bundle.ManifestFile] = regexp.MustCompile(`"withheld": \d+`).ReplaceAllString(f[bundle.ManifestFile], count)
	return f.signed(key)
}

func TestWhatABundleDiscloses(t *testing.T) {
	t.Parallel()
	const m = time.Minute
	p := emptyPipeline(t)
	take := func(parts ...[]drift.Evidence) {
		expect.OK(t, pipelinetest.Feed(t.Context(), p, slices.Concat(parts...)))
	}
	managed, late := pipelinetest.Bucket{Plane: "prod", Name: "invoices"},
		pipelinetest.Bucket{Plane: "prod", Name: "late"}
	unmanaged, elsewhere := pipelinetest.Bucket{Name: "merger-plans"}.Opened(2*m), managed.Opened(3*m)
	elsewhere[0].Call.Account, elsewhere[0].Call.Actor.Name = "444455556666", "in-another-account"
	stop := drift.Call{
		EventID: "stop", Source: "cloudtrail.amazonaws.com", Name: "StopLogging", Request: `{"name":"audit"}`,
		Account: pipelinetest.Account, Region: pipelinetest.Region,
	}.Evidence(pipelinetest.At(50*m), drift.ChannelLookup)
	take(managed.Seen(0, true), late.Seen(0, true), unmanaged, elsewhere, []drift.Evidence{stop},
		managed.Opened(5*m), managed.Reverted(10*m, 1), managed.Closed(10*m+time.Second),
		pipelinetest.Watched("prod", 0, 60*m), pipelinetest.Read(0, 60*m))

	hour := drift.Span{From: pipelinetest.At(0), Until: pipelinetest.At(60 * m)}
	request := signoff.SignOff{Reviewer: "compliance", PeriodStatement: signoff.PeriodStatement{Period: hour}}
	signed := expect.Must(p.SignOff(t.Context(), request, ""))
	unchanged := expect.Must(verify.Bundle(bundleOf(t, p, hour.From, hour.Until).saved(t), nil, ""))
	expect.Alike(t, "changes at first", signoff.ChangeCount{}, *unchanged.Signed[0].Changed)
	take(late.Opened(20 * m))
	whole := bundleOf(t, p, hour.From, hour.Until)
	check := func(t *testing.T, f folder) error {
		_, err := verify.Bundle(f.saved(t), p.Key.Trusted, "")
		return err
	}

	t.Run("of a call on no managed resource there is only a digest", func(t *testing.T) {
		for name, content := range whole {
			// The test's event IDs hold their buckets' names, and a leaf has the ID.
			if strings.Contains(content, `"merger-plans"`) || strings.Contains(content, "in-another-account") {
				t.Errorf("%s discloses one:\n%s", name, content)
			}
		}
		got := expect.Must(verify.Bundle(whole.saved(t), nil, ""))
		if got.WithheldCalls != 2 || got.Incidents != 2 || got.Resources != 2 || got.Underived != "" {
			t.Errorf("got %+v", got)
		}
		if !strings.Contains(whole[bundle.EvidenceFile], "StopLogging") {
			t.Error("the call that stopped a trail is withheld")
		}
	})

	t.Run("unless all evidence is asked for", func(t *testing.T) {
		var all strings.Builder
		create := func(string) (io.Writer, error) { return &all, nil }
		expect.OK(t, api.WriteBundle(t.Context(), p, bundle.Request{AllEvidence: true, Create: create}))
		if !strings.Contains(all.String(), `"merger-plans"`) || strings.Contains(all.String(), bundle.WithheldFile) {
			t.Error("a call is withheld")
		}
	})

	t.Run("withholding hides no incident", func(t *testing.T) {
		fails(t, check(t, whole.withholding(p.Key, "late-false")), "which an incident cites")
		fails(t, check(t, whole.withholding(p.Key, "uid-late")), "which is no call")
		hidden := whole.with(bundle.RevisionsFile, without("uid-late")).with(bundle.IncidentsFile, without("uid-late"))
		fails(t, check(t, hidden.withholding(p.Key, "late-false")), "was left out")
		fails(t, check(t, whole.with(bundle.WithheldFile, func(s string) string { return s[65:] }).signed(p.Key)),
			"was left out")
		fails(t, check(t, whole.with(bundle.WithheldFile, func(s string) string { return s + s }).signed(p.Key)),
			"repeats one")
	})

	t.Run("a sign-off is proven, with what has changed since", func(t *testing.T) {
		got := expect.Must(verify.Bundle(whole.saved(t), nil, "")).Signed[0]
		stored := expect.Must(p.Store.ChangesSince(t.Context(), signed, "", 10))
		expect.Alike(t, "the sign-off", signed.Digest(), got.Digest())
		expect.Alike(t, "the count", signoff.ChangeCount{Incidents: 1}, *got.Changed)
		expect.Alike(t, "the changes", stored.Incidents, got.Incidents)
		fails(t, check(t, whole.with(bundle.SignOffsFile, replacing("compliance", "another")).signed(p.Key)),
			"was edited or added")
		fails(t, check(t, whole.with(bundle.SignOffsFile, without(signed.ID)).signed(p.Key)), "was left out")
		if _, has := bundleOf(t, p, hour.Until, time.Time{})[bundle.SignOffsFile]; has {
			t.Error("a later period's bundle has the sign-off")
		}
		expect.Alike(t, "findings", nil, expect.Must(p.Audit(t.Context())).Findings)
	})
}
