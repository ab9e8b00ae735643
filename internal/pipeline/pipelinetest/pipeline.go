package pipelinetest

import (
	"testing"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/store"
)

// New returns a pipeline for an empty store.
func New(t testing.TB, s *store.Store, rules correlate.Rules) *pipeline.Pipeline {
	t.Helper()
	return pipeline.New(s, rules)
}
