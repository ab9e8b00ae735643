package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/text"
)

func TestAnApprovalCannotRestOnWhatACallerChooses(t *testing.T) {
	const role, name = `change.role == "arn:aws:iam::111122223333:role/dns"`, `change.actor == "dns"`
	for when, sound := range map[string]bool{
		role:                                     true,
		role + " && " + name:                     true,
		name + ` && field.declared && ` + role:   true,
		"(" + role + "&&" + name + ") ||" + role: true,
		`field.member == "last-backup"`:          true,
		`resource.arn == "a" && after.arn == 1`:  true,

		name + ` && "arn:aws:iam::111122223333:role/dns" == change.role`:       true,
		name + ` && change.role in ["arn:aws:iam::111122223333:role/dns"]`:     true,
		name + ` && change.role.endsWith(":role/dns")`:                         true,
		name + ` && change.role.matches(":role/dns-[a-z]+$")`:                  true,
		`change.arn == "arn:aws:iam::111122223333:user/dns"`:                   true,
		`change.arn.startsWith("arn:aws:sts::111122223333:assumed-role/dns/")`: true,

		name:                                         false,
		name + " || " + role:                         false,
		name + ` && resource.service == "s3"`:        false,
		name + " && !(" + role + ")":                 false,
		name + ` && change.role != "admin"`:          false,
		name + ` && change.role == ""`:               false,
		name + ` && change.role.matches(".+")`:       false,
		name + ` && change.role == change.arn`:       false,
		name + ` ? true : ` + role:                   false,
		`change.channel == "terraform"`:              false,
		`change.sourceAddress == "10.0.0.1"`:         false,
		`change.arn.endsWith("/dns")`:                false,
		`change.arn.contains(":user/dns")`:           false,
		`changes.all(c, c.actor == "dns")`:           false,
		`changes[0].actor == "dns"`:                  false,
		`dyn(change).actor == "dns"`:                 false,
		`dyn(changes)[0].actor == "dns"`:             false,
		`[change].all(c, c.channel == "cli")`:        false,
		name + ` && (field.declared ||` + role + ")": false,

		name + ` && change.role.startsWith("arn:aws:iam::111122223333:role/")`: false,
		name + ` && change.role.startsWith("arn:aws:iam::1111")`:               false,
		name + ` && change.role.matches(":role/[a-z]+$")`:                      false,
		name + ` && change.role.matches(":role/[A-Z].*-")`:                     false,

		`changes.exists(c, c.role == "arn:aws:iam::111122223333:role/dns")`: false,
		`changes[0].role == "arn:aws:iam::111122223333:role/dns"`:           false,
		`changes.exists(c, c.eventName == "TagResource")`:                   false,
		role + ` && changes.exists(c, c.eventName == "TagResource")`:        true,
		`field.member == "last-backup" && size(changes) == 1`:               true,
	} {
		file := fmt.Sprintf("exceptions:\n- name: a\n  reason: b\n  expires: 2027-01-01\n  when: '%s'\n", when)
		parse(t, file)
		_, err := Parse(text.File{Name: "policy.yaml", Text: file + "  approvedBy: security\n"})
		if refused := strings.Contains(fmt.Sprint(err), `line 5: approval "a" rests on`); refused == sound {
			t.Errorf("%s gave %v", when, err)
		}
	}
}

func TestApprovals(t *testing.T) {
	p := parse(t, `exceptions:
- {name: plain, reason: one, settings: tags, expires: 2026-05-01}
- {name: approval, reason: two, settings: tags, expires: 2026-04-01, approved-by: Security@example.com}
`)
	for name, c := range map[string]struct {
		change func(*drift.Incident)
		days   int
		want   string
	}{
		"goes before a longer exception": {func(*drift.Incident) {}, 0, "approval by Security@example.com"},
		"outlives its date if it ended":  {func(*drift.Incident) {}, 40, "approval by Security@example.com"},
		"gives way when it runs out":     {func(in *drift.Incident) { in.Window.End = nil }, 40, "plain by "},
		"is not for its approver": {func(in *drift.Incident) {
			in.Changes = []drift.Change{{Actor: drift.Actor{Name: "security@example.com"}}}
		}, 0, "plain by "},
		"is not for an edit around Git": {
			func(in *drift.Incident) { in.Edits = []drift.Edit{{Flagged: true}} }, 0, "plain by ",
		},
	} {
		in := drifted("s3:tags[team]", "", `"a"`)
		c.change(&in)
		got := p.Except(in, noon(0).AddDate(0, 0, c.days))
		expect.Equal(t, "an approval "+name, c.want, got.Name+" by "+got.ApprovedBy)
	}
}
