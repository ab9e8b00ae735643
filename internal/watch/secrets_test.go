package watch

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestAKeyInAURLLeavesByNoMember(t *testing.T) {
	t.Parallel()
	const address = "https://events.example.com/integration/hunter2/enqueue"
	s, err := reduce(parse(t, strings.ReplaceAll(`{"apiVersion":"sns.aws.upbound.io/v1beta1","kind":"TopicSubscription",
		"metadata":{"name":"pager","uid":"u1","annotations":{"crossplane.io/external-name":"URL","driftwindow.io/a":"URL"},
			"managedFields":[{"manager":"kubectl","fieldsV1":{"f:spec":{"f:forProvider":{"f:routes":{"f:URL":{}}}}}}]},
		"spec":{"forProvider":{"endpoint":"URL"},"initProvider":{"endpoint":"URL"}},
		"status":{"atProvider":{"endpoint":"URL"}}}`, "URL", address)), "prod", &accounts{}, repeats{})
	expect.OK(t, err)
	o := s.observation()
	text, err := json.Marshal([]any{o, withoutCredentials(address)})
	expect.OK(t, err)
	if strings.Contains(string(text), "hunter2") || strings.Count(string(text), drift.Redacted) != 7 {
		t.Errorf("got %s", text)
	}
	if kept := remainsOf(o).ExternalName; kept != drift.WithoutDigests(kept) {
		t.Errorf("the checkpoint would keep %s", kept)
	}
}
