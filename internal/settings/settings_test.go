package settings_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/settings"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func load(t *testing.T, catalog, policy string) (settings.Settings, error) {
	t.Helper()
	dir := t.TempDir()
	defer os.RemoveAll(dir) // the settings must do without
	entries, ratings := filepath.Join(dir, "catalog.yaml"), filepath.Join(dir, "policy.yaml")
	if err := errors.Join(os.WriteFile(entries, []byte(catalog), 0o600),
		os.WriteFile(ratings, []byte(policy), 0o600)); err != nil {
		t.Fatal(err)
	}
	s, _, err := ruleset.Load([]string{pipelinetest.Provider}, 10*time.Minute, []string{entries}, ratings, nil)
	return s, err
}

func TestSettingsGiveTheSameRulesElsewhere(t *testing.T) {
	made := expect.Must(load(t, "inert: [s3:Ping]", "windows: {high: 1m}"))
	var read settings.Settings
	if err := json.Unmarshal(expect.Must(json.Marshal(made)), &read); err != nil {
		t.Fatal(err)
	}
	if got := expect.Must(ruleset.Of(read)).Fingerprint(); got != made.Fingerprint {
		t.Errorf("the fingerprint is %s, want %s", got, made.Fingerprint)
	}
	for name, change := range map[string]func(*settings.Settings){
		"version":       func(s *settings.Settings) { s.Version = "0" },
		"policy":        func(s *settings.Settings) { s.Policy.Text = "" },
		"catalog":       func(s *settings.Settings) { s.Catalog = nil },
		"poll interval": func(s *settings.Settings) { s.PollInterval = "1m" },
	} {
		other := made
		change(&other)
		if _, err := ruleset.Of(other); !errors.Is(err, ruleset.ErrOtherRelease) {
			t.Errorf("another %s gave %v", name, err)
		}
	}
}

func TestABadFileIsNamed(t *testing.T) {
	for want, files := range map[string][2]string{
		"catalog catalog.yaml: line 1": {"nert: []", ""}, "policy policy.yaml: line 1": {"", "ules: []"},
	} {
		if _, err := load(t, files[0], files[1]); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, _, err := ruleset.Load(nil, time.Minute, nil, filepath.Join(t.TempDir(), "missing.yaml"),
		nil); !strings.Contains(fmt.Sprint(err), "check the path") {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestAnOpenWindowLosesItsExceptionWhenThatExpires(t *testing.T) {
	rules := expect.Must(ruleset.Of(expect.Must(load(
		t, "",
		`exceptions: [{name: repair, reason: agreed, expires: "2026-03-02 11:00", `+
			`when: 'change.role.endsWith("/admin")'}]`))))
	bucket := pipelinetest.Bucket{Plane: "prod", Name: "invoices"}
	at := func(now time.Duration) correlate.Result {
		evidence := slices.Concat(bucket.Seen(0, true), bucket.Opened(5*time.Minute),
			pipelinetest.Watched("prod", 0, now))
		return replay.All(rules, evidence, time.Time{}).Resources[0]
	}
	before := at(2 * time.Hour)
	if in := before.Incidents[0]; in.Severity != drift.SeverityHigh || in.Exception == nil ||
		!before.Due.Equal(in.Exception.Expires.Add(time.Millisecond)) {
		t.Errorf("at the expiry, got %+v, due at %s", in.Assessment, before.Due)
	}
	after := at(2*time.Hour + time.Millisecond)
	if in := after.Incidents[0]; in.Exception != nil || !after.Due.IsZero() ||
		in.ReviewDigest() == before.Incidents[0].ReviewDigest() {
		t.Errorf("after the expiry, got %+v, due at %s", in.Assessment, after.Due)
	}
}
