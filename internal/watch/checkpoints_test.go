package watch

import (
	"context"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

func TestACheckpointKeepsNoDigestOfASecret(t *testing.T) {
	name := redact.Text("https://events.example.com/integration/hunter2/enqueue")
	if name == drift.WithoutDigests(name) {
		t.Fatalf("%s has no digest to lose", name)
	}
	check(t, drift.WithoutDigests(name), summaryOf(drift.Observation{ExternalName: name}).ExternalName)
}

type memoryCheckpoints map[string][]byte

func (m memoryCheckpoints) Load(_ context.Context, key string, into any) (bool, error) {
	if m[key] == nil {
		return false, nil
	}
	return true, json.Unmarshal(m[key], into)
}

func (m memoryCheckpoints) Save(_ context.Context, key string, value any) (err error) {
	m[key], err = json.Marshal(value)
	return err
}

func (memoryCheckpoints) ResourcesAfterLoss() ([]drift.Resource, bool) { return nil, false }
