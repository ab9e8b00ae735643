package store

import (
	"context"
	"maps"
	"slices"

	"github.com/driftwindow/driftwindow/internal/correlate/provider"
	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
)

// Inferences returns what the resources show about their providers, each with the
// resource that showed it last.
func (s *Store) Inferences(ctx context.Context) (map[provider.Inference]drift.ResourceID, error) {
	rows, err := all[struct {
		Inference string `ch:"inference"`
		Resource  string `ch:"resource"`
	}](ctx, s, query{name: "inferences"})
	shownBy := make(map[provider.Inference]drift.ResourceID, len(rows))
	for _, row := range rows {
		// One that cannot be read was not written by a reporter, which the audit reports.
		if inference, err := decode[provider.Inference](row.Inference); err == nil {
			shownBy[inference] = drift.ResourceID(row.Resource)
		}
	}
	return shownBy, err
}

// Lookups returns what the resources that were correlated under some rules depend on,
// each with two of those resources: the same one twice, if it is alone.
func (s *Store) Lookups(ctx context.Context, rules string) (map[provider.Lookup][2]drift.ResourceID, error) {
	rows, err := all[struct {
		Lookup string `ch:"lookup"`
		First  string `ch:"first"`
		Last   string `ch:"last"`
	}](ctx, s, query{name: "lookups", params: params{"rules": rules}})
	lookups := make(map[provider.Lookup][2]drift.ResourceID, len(rows))
	for _, row := range rows {
		lookups[provider.Lookup(row.Lookup)] = [2]drift.ResourceID{
			drift.ResourceID(row.First), drift.ResourceID(row.Last),
		}
	}
	return lookups, err
}

// DependentResources returns the resources that depend on any of the lookups, under some rules.
func (s *Store) DependentResources(
	ctx context.Context, lookups []provider.Lookup, rules string,
) ([]drift.ResourceID, error) {
	if len(lookups) == 0 {
		return nil, nil
	}
	rows, err := all[struct {
		ID string `ch:"key"`
	}](ctx, s, query{name: "lookups_resources", params: params{"rules": rules}, sets: sets{"wanted": keys(lookups)}})
	ids := make([]drift.ResourceID, len(rows))
	for i, row := range rows {
		ids[i] = drift.ResourceID(row.ID)
	}
	return ids, err
}

// providerSettings says what the rules in force take the providers of a report's
// control planes to be, at the end of its period.
func (s *Store) providerSettings(ctx context.Context, report coverage.Report) ([]coverage.ProviderSetting, error) {
	var controlPlanes []string
	for _, source := range report.Sources {
		if source.Scope.Source == drift.SourceKubernetes && source.Retired.IsZero() {
			controlPlanes = append(controlPlanes, source.Scope.ControlPlane)
		}
	}
	records, err := bodies[ledger.RulesRecord](ctx, s, query{name: "last_rules"})
	if err != nil || len(records) == 0 {
		return nil, err
	}
	rules, err := ruleset.OfProviders(records[0].Settings)
	if err != nil {
		return nil, err
	}
	evidence, err := bodies[drift.Evidence](ctx, s,
		query{name: "providers", params: params{"prefix": provider.KeyPrefix}})
	if err != nil {
		return nil, err
	}
	shownBy, err := s.Inferences(ctx)
	if err != nil {
		return nil, err
	}
	given := map[string]provider.Given{}
	for _, name := range controlPlanes {
		given[name] = rules.Given(name)
	}
	return provider.Report(given, evidence, slices.Collect(maps.Keys(shownBy)), report.Period.Until), nil
}
