package reduce

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/watchtest"
)

func TestAKeyInAURLLeavesByNoMember(t *testing.T) {
	t.Parallel()
	const address = "https://events.example.com/integration/hunter2/enqueue"
	s, err := newReducer().Resource(watchtest.Parse(t, strings.ReplaceAll(`{"apiVersion":"sns.aws.upbound.io/`+
		`v1beta1","kind":"TopicSubscription",
		"metadata":{"name":"pager","uid":"u1","annotations":{"crossplane.io/external-name":"URL",`+
		`"driftwindow.io/a":"URL"},
			"managedFields":[{"manager":"kubectl","fieldsV1":{"f:spec":{"f:forProvider":{"f:routes":{"f:URL":{}}}}}}]},
		"spec":{"forProvider":{"endpoint":"URL"},"initProvider":{"endpoint":"URL"}},
		"status":{"atProvider":{"endpoint":"URL"}}}`, "URL", address)))
	expect.OK(t, err)
	o := s.Observation()
	text, err := json.Marshal([]any{o, withoutCredentials(address)})
	expect.OK(t, err)
	if strings.Contains(string(text), "hunter2") || strings.Count(string(text), drift.Redacted) != 7 {
		t.Errorf("got %s", text)
	}
}

func TestRepositoriesLoseTheirCredentials(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{
		"https://git.example.com/infra.git":             "https://git.example.com/infra.git",
		"https://token@git.example.com/infra":           "https://git.example.com/infra",
		"https://ci:p@s/s@git.example.com/infra":        "https://git.example.com/infra",
		"https://git:secret@git.example.com/infra":      "https://git.example.com/infra",
		"https://git.example.com/infra?token=secret#at": "https://git.example.com/infra",
		"https://ci:sec?ret@git.example.com/infra":      "https://[redacted]",
		"https://git.example.com/infra?token=sec@ret":   "https://[redacted]",
		"git@git.example.com:team/infra.git":            "git@git.example.com:team/infra.git",
		"ci:sec://ret@git.example.com:infra":            "git.example.com:infra",
	} {
		check(t, want, withoutCredentials(url))
	}
}
