package upgrade

import (
	"log/slog"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/test/aws"
)

// A running reporter is done with so small a folder before an audit can begin, so
// this test takes the steps itself.
func TestAnAuditPassesAtEveryStepOfAnUpgrade(t *testing.T) {
	t.Parallel()
	eachRelease(t, func(t *testing.T, f fixture) {
		ctx, log := t.Context(), slog.New(slog.DiscardHandler)
		folder := expect.Must(embedded.Open(f.data))
		defer folder.Close()
		s := expect.Must(store.Open(ctx, expect.Must(folder.ClickHouse(ctx, embeddedtest.Library(t), log))))
		defer s.Close()
		b := expect.Must(bus.Connect(ctx, expect.Must(folder.NATS(ctx, log)), log))
		defer b.Close()
		expect.OK(t, b.Prepare(ctx))
		// Another interval makes the rules new, even if the release had today's.
		inForce, rules, err := ruleset.Load([]string{aws.Provider().RoleARN()}, 4*time.Second, nil, "", nil)
		expect.OK(t, err)
		key := expect.Must(ledger.ReadKey(filepath.Join(f.data, "ledger.key")))
		p := pipeline.New(pipeline.Options{Store: s, Bus: b, Key: key, Rules: rules, Settings: inForce, Log: log})

		var stages []ledger.Stage
		expect.OK(t, p.FinishRecorrelation(ctx, func(at pipeline.Progress) {
			stages = append(stages, at.Stage)
			for _, finding := range expect.Must(p.Audit(ctx)).Findings {
				t.Errorf("at %+v: %s", at, finding)
			}
		}))
		expect.Alike(t, "stages", []ledger.Stage{ledger.Indexing, ledger.Correlating, ledger.Finished},
			slices.Compact(stages))
		expect.Alike(t, "outdated resources", 0, expect.Must(s.Outdated(ctx, rules.Fingerprint())))
	})
}
