package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/text"
)

func TestUsersRules(t *testing.T) {
	count, ssh, tag := drifted("ecs:frobnicate", "1", "2"), drifted("ec2:ingress[tcp 22 0.0.0.0/0]",
		"", "true"), drifted("s3:tags[team]", "", `"a"`)
	endless := "true"
	for range 8 {
		endless = "[0,1,2,3,4,5,6,7,8,9].all(n, " + endless + ")"
	}
	for name, c := range map[string]struct {
		rule string
		in   drift.Incident
		want string
	}{
		"rates what was unrated": {
			`{name: mine, when: after > before && after == 2, severity: Low}`, count, "low mine",
		},
		"raises": {
			`{name: mine, settings: tags, when: 'field.member == "team" && resource.controlPlane == "prod"', ` +
				`severity: high}`,
			tag, "high mine",
		},
		"cannot lower by the way": {`{name: mine, severity: info}`, ssh, "critical risky-port-open"},
		"replaces a built-in one by name": {
			`{name: risky-port-open, when: "false", severity: critical}`, ssh, "high port-open",
		},
		"with controls alone rates nothing": {`{name: mine, controls: ["own:1"]}`, count, "medium unrated"},
		"may use the helpers on literals": {
			`{name: mine, when: 'world(["::/0"]) && size(items(after)) == 1 && off(0)', severity: high}`, count,
			"high mine",
		},
		"that fails does not lower": {
			`{name: mine, when: after.size() > 1, severity: info}`, count, "medium unrated",
		},
		"that fails is taken to hold": {
			`{name: mine, when: after.level > 1, severity: high}`, tag, "high mine the rule failed",
		},
		"that costs too much is stopped": {
			`{name: mine, when: '` + endless + `', severity: high}`, tag, "high mine the rule failed",
		},
		"does not take unknown for absent": {
			`{name: mine, when: after == null, severity: info}`, drifted("ecs:frobnicate", "1", unknown),
			"medium unrated",
		},
		"does not take unknown for another": {
			`{name: mine, when: 'after != 1 || after.a != 1 || !has(after.a) || !(after in [1])', severity: info}`,
			drifted("ecs:frobnicate", "1", unknown), "medium unrated",
		},
		"that cannot tell is not low": {
			`{name: mine, when: 'changes.exists(c, c.actor == "root")', severity: critical}`, tag, "medium unrated",
		},
	} {
		got := parse(t, "rules: ["+c.rule+"]").Assess(c.in)
		if !strings.HasPrefix(fmt.Sprint(got.Severity, " ", got.Rule, " ", got.Risk), c.want) {
			t.Errorf("a rule %s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestWindows(t *testing.T) {
	for typed, want := range map[string]int64{"90s": 90, "1d 12h": 36 * 3600, "2H": 7200, "none": 0} {
		if got := parse(t, "windows: {Low: "+typed+"}").Assess(drifted("s3:tags[a]", "", "1")).
			AllowedSeconds; got != want {
			t.Errorf("%s allows %d seconds, want %d", typed, got, want)
		}
	}
}

func TestExceptions(t *testing.T) {
	const (
		breakGlass = `when: 'change.role.endsWith(":role/break-glass")'`
		known      = `settings: [tags], when: 'field.member == "team"'`
	)
	by := func(roles ...string) func(*drift.Incident) {
		return func(in *drift.Incident) {
			for i, role := range roles {
				in.Changes = append(in.Changes,
					drift.Change{Time: noon(i), Actor: drift.Actor{Role: "arn:aws:iam::111122223333:role/" + role}})
			}
		}
	}
	for name, c := range map[string]struct {
		exception, expires string
		change             func(*drift.Incident)
		covered            bool
	}{
		"every change by the role":         {breakGlass, "12:10", by("break-glass", "break-glass"), true},
		"one change by another":            {breakGlass, "12:10", by("break-glass", "admin"), false},
		"nobody known":                     {breakGlass, "12:10", by(), false},
		"nobody known is not someone else": {`when: 'change.actor != "root"'`, "12:10", by(), false},
		"changes past the list's limit": {breakGlass, "12:10", func(in *drift.Incident) {
			by("break-glass")(in)
			in.MoreChanges = 1
		}, true},
		"the times of changes past the list's limit": {
			`when: 'change.time < timestamp("2026-03-02T12:01:00Z")'`, "12:10", func(in *drift.Incident) {
				by("break-glass")(in)
				in.MoreChanges = 1
			}, false,
		},
		"exposure past the expiry": {breakGlass, "12:09:30", by("break-glass"), false},
		"an open window": {breakGlass, "12:05", func(in *drift.Incident) {
			by("break-glass")(in)
			in.Window.End = nil
		}, true},
		"open, and changed after expiry": {breakGlass, "12:00:30", func(in *drift.Incident) {
			by("break-glass", "break-glass")(in)
			in.Window.End = nil
		}, false},
		"a change window": {
			`when: 'change.time >= timestamp("2026-03-02T12:00:00Z")'`, "14:00", by("admin"), true,
		},
		"before a change window": {
			`when: 'change.time >= timestamp("2026-03-02T12:01:00Z")'`, "14:00", by("admin", "admin"), false,
		},
		"a known field, by anyone": {known, "12:10", by(), true},
		"a known field with another": {known, "12:10", func(in *drift.Incident) {
			in.Fields = append(in.Fields, drift.Field{Setting: "acl"})
		}, false},
		"an exception that fails": {`when: after.level > 1`, "12:10", by("admin"), false},
	} {
		in := drifted("s3:tags[team]", "", `"a"`)
		c.change(&in)
		got := parse(t, fmt.Sprintf(`exceptions: [{name: expected, reason: agreed, expires: "2026-03-02 %s", %s}]`,
			c.expires, c.exception)).Assess(in)
		if (got.Exception != nil) != c.covered || got.Severity.Rank() < drift.SeverityLow.Rank() {
			t.Errorf("%s: got %+v, want covered to be %t", name, got, c.covered)
		}
	}

	got := parse(t, `exceptions:
- {name: short, reason: one, settings: tags, expires: 2026-04-01}
- {name: long, reason: two, settings: tags, expires: 2026-05-01T02:00:00+02:00}
`).Assess(drifted("s3:tags[team]", "", `"a"`)).Exception
	if diff := cmp.Diff(
		&drift.Exception{Name: "long", Reason: "two", Expires: time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC)},
		got); diff != "" {
		t.Errorf("of two exceptions (-want +got):\n%s", diff)
	}
}

func TestABadPolicyIsRefusedWithItsLine(t *testing.T) {
	const rule, exception = "rules:\n- name: a\n  severity: low\n", "exceptions:\n- name: a\n  reason: b\n"
	for content, want := range map[string]string{
		"rules:\n- name: a\n\tseverity: low": "it is not valid YAML",
		"- a list":                           "line 1: expected lines",
		"\nrule: []":                         `line 2: "rule" is none of rules, general, windows, exceptions`,
		"rules:\n- name: a":                  "line 2: severity is missing",
		"rules:\n- name: a\n  severity: bad": `line 3: severity "bad" is none of`,
		rule + "  Severity: high":            "line 4: severity is given twice",
		rule + "- {name: a, severity: low}":  `line 4: two rules are named "a"`,
		rule + "  when:":                     "line 4: when needs one value",
		rule + "  when: ! field.declared":    "line 4: when begins with !",
		rule + "  when: !off(after) && true": "line 4: when begins with !",
		rule + "  when: field.seting == 'a'": "line 4: when: undefined field 'seting'",
		rule + "  when: field.path == 1":     "line 4: when: found no matching overload",
		rule + "  when: change.actor == 'a'": "line 4: when: undeclared reference to 'change'",
		rule + "  when: after":               "line 4: when gives dyn",
		rule + "  settings: []":              "line 4: settings is empty",
		rule + "  settings: tags, acl":       `line 4: setting "tags, acl"`,
		rule + "  controls: [CC8.1]":         `line 4: control "CC8.1"`,

		rule + "  when: |\n    true &&\n    field.path.matches('(')": "line 6: when: invalid matches argument",
		rule + "  when: " + strings.Repeat("(", 1000):                "line 4: when:",

		"windows:\n  low: 10":                                  `line 2: "10" is not a duration`,
		"windows:\n  low: -1h":                                 `line 2: "-1h" is not a duration`,
		"windows:\n  urgent: 1h":                               `line 2: "urgent" is none of`,
		exception + "  settings: tags":                         "line 2: expires is missing",
		exception + "  expires: 2027-01-01":                    `line 2: exception "a" would cover everything`,
		exception + "  settings: tags\n  expires: 01/02/2027":  `line 5: expires "01/02/2027" is not like`,
		"exceptions:\n- {name: a, when: x, expires: 2027-1-1}": "line 2: reason is missing",
	} {
		_, err := Parse(text.File{Name: "policy.yaml", Text: content})
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "policy policy.yaml: line ") ||
			!strings.Contains(got, want) {
			t.Errorf("%.80q gave %q, want %q", content, got, want)
		}
	}
}

func manual(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/policy.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestTheManualsExampleLoadsHoweverItIsSaved(t *testing.T) {
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(manual(t))[1]
	in := drifted("s3:tags[data-class]", `"restricted"`, `"public"`)
	for name, content := range map[string]string{
		"as it is": example, "by Notepad": "\ufeff" + strings.ReplaceAll(example, "\n", "\r\n"),
	} {
		path := filepath.Join(t.TempDir(), "policy.yaml")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := text.ReadFile(path)
		expect.OK(t, err)
		p, err := Parse(file)
		expect.OK(t, err)
		if got := p.Assess(in); got.Rule != "classification-changed" || p.Digest() == parse(t, "").Digest() {
			t.Errorf("saved %s, it gave %+v", name, got)
		}
	}
}

func TestTheManualListsEveryRuleUnderItsSeverity(t *testing.T) {
	page, p := manual(t), parse(t, "")
	for _, r := range append(p.rules, p.general...) {
		row := regexp.MustCompile("(?m)^\\| `" + string(r.severity) + "` .*`" + r.name + "`")
		if r.severity != "" && !row.MatchString(page) {
			t.Errorf("docs/policy.md does not list %s as %s", r.name, r.severity)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("rules: [{name: a, severity: low, when: 'after == 1'}]\nwindows: {low: 1d}")
	f.Add("exceptions: &a [*a]\n---\n")
	f.Fuzz(func(t *testing.T, content string) {
		if p, err := Parse(text.File{Text: content}); err == nil &&
			p.Assess(drifted("s3:acl", "1", "2")).Severity.Rank() == 0 {
			t.Error("an incident has no severity")
		}
	})
}
