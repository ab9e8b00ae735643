package settings_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/settings"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func readFleet(t *testing.T, content string) (settings.Fleet, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fleet.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return settings.ReadFleet(path, time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC), ruleset.Drivers().IsPrincipal)
}

func documented() string {
	return string(
		regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(expect.Must(os.ReadFile("../../docs/fleet.md")))[1])
}

func TestTheManualsFleetHoweverItIsTyped(t *testing.T) {
	want := settings.Fleet{
		"prod": {
			ProviderPrincipals: []string{"arn:aws:iam::*:role/crossplane-prod-*"},
			Labels:             map[string]string{"environment": "production", "team": "payments"},
		},
		"staging": {
			ProviderPrincipals: []string{"arn:aws:iam::*:role/crossplane-staging-*"}, PollInterval: "1m0s",
			Labels: map[string]string{"environment": "staging", "team": "payments"},
		},
		"legacy": {
			ProviderPrincipals: []string{"arn:aws:iam::111122223333:role/crossplane"},
			Labels:             map[string]string{"environment": "production"},
			Retired:            time.Date(2026, 3, 31, 18, 0, 0, 0, time.UTC),
		},
	}
	for name, edits := range map[string][]string{
		"as it is":             nil,
		"by Notepad":           {"controlPlanes", "\ufeffcontrolPlanes", "\n", "\r\n"},
		"keys in other styles": {"controlPlanes", "control_planes", "pollInterval", "poll-interval", "name", "Name"},
		"no list of one":       {`["`, `"`, `"]`, `"`},
		"another zone":         {"2026-03-31T18:00:00Z", "2026/03/31 20:00 +02:00"},
		"seconds":              {"1m", "60 S"},
		"an anchor": {
			"production, team: payments", "production, team: &team payments", "staging, team: payments",
			"staging, team: *team",
		},
		"two documents": {"  - name: legacy", "---\ncontrolPlanes:\n  - name: legacy"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := readFleet(t, strings.NewReplacer(edits...).Replace(documented()))
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%v (-want +got):\n%s", err, diff)
			}
		})
	}
}

func TestAMistakeInTheFleetIsNamedWithItsLine(t *testing.T) {
	for line, want := range map[string]string{
		"pol: 1m":                              `line 3: "pol" is none of`,
		"name: other":                          "line 3: name is given twice",
		"pollInterval: 60":                     `line 3: pollInterval "60" is not a duration`,
		"pollInterval: -1m":                    "line 3: pollInterval",
		"providerPrincipals: crossplane":       `line 3: the principal "crossplane" is not one ARN`,
		"providerPrincipals: arn:a,arn:b":      "line 3: the principal",
		"providerPrincipals: []":               "line 3: providerPrincipals is empty",
		"labels: [team=a]":                     "line 3: labels must be like",
		"labels: {team: a b}":                  `line 3: the label "team"`,
		"labels: {team: }":                     `line 3: the label "team"`,
		"labels: {team: a, team: b}":           "line 3: the label team is given twice",
		"retired: true":                        `line 3: retired "true" is not a time`,
		"retired: 01/02/2026":                  "line 3: retired",
		"retired: 2026-07-02":                  "line 3: retired \"2026-07-02\" is in the future",
		"retired:":                             "line 3: retired needs one value",
		"pollInterval: 1m\n  - name: prod":     `line 4: two control planes are named "prod"`,
		"pollInterval: 1m\n  - labels: {a: b}": "line 4: name is missing",
		"labels: {":                            "not valid YAML",
	} {
		if _, err := readFleet(t, "controlPlanes:\n  - name: prod\n    "+line); !strings.HasPrefix(fmt.Sprint(err),
			"fleet ") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v, want %q", line, err, want)
		}
	}
	if _, err := readFleet(t, "# none yet\n"); !strings.Contains(fmt.Sprint(err), "names no control plane") {
		t.Errorf("an empty file gave %v", err)
	}
}

func TestTheFleetIsPartOfTheRecordedRules(t *testing.T) {
	made, _, err := ruleset.Load(nil, 10*time.Minute, nil, "", expect.Must(readFleet(t, documented())))
	expect.OK(t, err)
	for name, change := range map[string]func(*settings.Plane){
		"nothing":       nil,
		"principals":    func(p *settings.Plane) { p.ProviderPrincipals = nil },
		"poll interval": func(p *settings.Plane) { p.PollInterval = "1m" },
		"labels":        func(p *settings.Plane) { p.Labels = nil },
		"retirement":    func(p *settings.Plane) { p.Retired = p.Retired.Add(-time.Second) },
	} {
		var read settings.Settings
		if err := json.Unmarshal(expect.Must(json.Marshal(made)), &read); err != nil {
			t.Fatal(err)
		}
		var want error
		if plane := read.Fleet["legacy"]; change != nil {
			change(&plane)
			read.Fleet["legacy"], want = plane, ruleset.ErrOtherRelease
		}
		if _, err := ruleset.Of(read); !errors.Is(err, want) {
			t.Errorf("changing %s gave %v, want %v", name, err, want)
		}
	}
}
