package bundle

import (
	"time"

	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
)

// survey says what was watched in the bundle's period, as it was known when the bundle was made.
func (m Manifest) survey(
	ruling ledger.RulesRecord, evidence []drift.Evidence, managed []coverage.Managed, horizon time.Time,
) coverage.Report {
	return ruling.Fleet.ExpectedCollectors().Survey(evidence, managed,
		coverage.Query{Period: m.Elapsed(), Now: m.Made, Horizon: horizon})
}

// surveyForeign works out the blind spots of another release's bundle, whose own
// report may list fewer. Rules serve only to tell where its resources were.
func (v *verifier) surveyForeign(ruling ledger.RulesRecord) {
	rules, err := ruleset.Upgraded(ruling.Settings)
	if err != nil {
		return
	}
	evidence := v.basis.evidence()
	watched := v.survey(ruling, evidence, replay.All(rules, evidence, time.Time{}).Managed(), v.Horizon)
	v.Watched = &watched
}
