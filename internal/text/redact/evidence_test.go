package redact_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

func endpoint(key string) string { return "https://events.example.com/integration/" + key + "/enqueue" }

func observed(key string) drift.Evidence {
	spec := redact.JSON(drift.JSON(fmt.Sprintf(`{"endpoint":%q}`, endpoint(key))))
	return drift.Observation{ForProvider: spec}.Evidence(time.Unix(1e9, 0), drift.ChannelFile)
}

func keyed(e drift.Evidence, key string) drift.Evidence {
	return redact.Keyed([]drift.Evidence{e}, func(parts ...string) string { return fmt.Sprint(key, parts) })[0]
}

func TestAGuessCannotBeTestedAgainstWhatIsStored(t *testing.T) {
	sent := observed("hunter2")
	_, digest, _, _ := drift.CutDigest(string(sent.Observation.ForProvider))
	stored := keyed(sent, "ours")
	spec := func(e drift.Evidence) drift.JSON { return e.Observation.ForProvider }
	for name, fails := range map[string]bool{
		"the collector's digest is stored":  strings.Contains(string(spec(stored)), string(digest[8:])),
		"the ID depends on the secret":      stored.ID != observed("hunter3").ID,
		"the hash key makes no difference":  spec(stored) == spec(keyed(sent, "theirs")),
		"one secret has two digests":        spec(stored) != spec(keyed(observed("hunter2"), "ours")),
		"two secrets have one digest":       spec(stored) == spec(keyed(observed("hunter3"), "ours")),
		"a copied marker passes for a key":  spec(stored) == spec(keyed(stored, "ours")),
		"a digest without a key is shown":   strings.Contains(string(spec(redact.Shown(sent))), string(digest[8:])),
		"the batch that was given is keyed": spec(sent) != spec(observed("hunter2")),
	} {
		if fails {
			t.Error(name)
		}
	}
}

func TestAKeyHasOneDigestInEverySpelling(t *testing.T) {
	address := endpoint("hunter2") + "?a=b&token=hunter3"
	want := redact.Text(address)
	for name, in := range map[string]string{
		"escaped JSON":        `"` + strings.NewReplacer("/", `\/`, "&", `\u0026`).Replace(address) + `"`,
		"an encoded document": `"` + url.QueryEscape(`{"url":"`+address+`"}`) + `"`,
	} {
		if got := redact.JSON(drift.JSON(in)); !strings.Contains(string(got), want) ||
			strings.Contains(want, "hunter") {
			t.Errorf("%s: got %s, want it to hold %s", name, got, want)
		}
	}
}

func TestAnIncidentShowsWhichKeysDiffer(t *testing.T) {
	value := func(key string) drift.JSON { return drift.JSON(`"` + endpoint(key) + `"`) }
	in := redact.Incident(drift.Incident{
		External: drift.External{Name: endpoint("a")},
		Owner:    drift.Owner{Sources: []drift.Revision{{Repository: endpoint("a")}}},
		Fields: []drift.Field{{
			Path: "urls[" + redact.Text(endpoint("a")) + "]", Desired: value("a"), Observed: value("b"),
			Interim: []drift.JSON{value("c"), value("a")},
		}},
	})
	f, hidden := in.Fields[0], endpoint("[redacted]")
	got := fmt.Sprint([]any{in.External.Name, in.Owner.Sources[0].Repository, f.Path, f.Desired, f.Observed, f.Interim})
	want := fmt.Sprint([]any{
		hidden, hidden, "urls[" + hidden + "]", value("[redacted]"), value("[redacted]~changed"),
		[]drift.JSON{value("[redacted]~changed2"), value("[redacted]")},
	})
	if again := redact.Incident(in); got != want || fmt.Sprint(again.Fields) != fmt.Sprint(in.Fields) {
		t.Errorf("\n  got %s\n want %s\nagain %v", got, want, again.Fields)
	}
}
