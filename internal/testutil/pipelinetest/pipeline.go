package pipelinetest

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"testing"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/settings"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
)

// New returns a pipeline for an empty store, with a NATS and a key of its own.
func New(t testing.TB, s *store.Store, rules correlate.Rules) *pipeline.Pipeline {
	t.Helper()
	return pipeline.New(pipeline.Options{
		Store: s, Bus: Bus(t), Key: Key(t), Rules: rules, Settings: Settings(t, rules),
		Log: slog.New(slog.DiscardHandler),
	})
}

// Feed offers a batch as the service does, and then does Run's part without waiting for its timer.
func Feed(ctx context.Context, p *pipeline.Pipeline, batch []drift.Evidence) error {
	if err := p.Offer(ctx, batch); err != nil {
		return err
	}
	return p.Flush(ctx)
}

// Bus connects to a new NATS.
func Bus(t testing.TB) *bus.Bus {
	t.Helper()
	b, err := bus.Connect(t.Context(), embeddedtest.NATS(t), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

// Key makes a key for a ledger.
func Key(t testing.TB) *ledger.Key {
	t.Helper()
	file := filepath.Join(t.TempDir(), "ledger.key")
	if err := ledger.MakeKey(file); err != nil {
		t.Fatal(err)
	}
	key, err := ledger.ReadKey(file)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

// Settings returns the principals and poll interval of rules, with the built-in
// catalog and policy.
func Settings(t testing.TB, rules correlate.Rules) settings.Settings {
	t.Helper()
	s, usual := loaded()
	if slices.Equal(rules.ProviderPrincipals, usual.ProviderPrincipals) && rules.PollInterval == usual.PollInterval {
		return s
	}
	s, _, err := ruleset.Load(rules.ProviderPrincipals, rules.PollInterval, nil, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}
