// Package policy rates incidents: how grave each is, which controls it bears on,
// how long it may last and whether it was expected. The built-in rules are data,
// in the same format as the user's.
package policy

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text"
)

//go:embed builtin.yaml
var builtIn string

// A Policy does not change once loaded, and is safe for concurrent use.
type Policy struct {
	digest     string
	rules      []rule
	windows    map[drift.Severity]time.Duration
	exceptions []exception
}

type rule struct {
	condition
	finding
	controls []string
}

// A finding is one rule's opinion of a field.
type finding struct {
	name, risk string
	severity   drift.Severity
}

// Parse returns the built-in policy with what a file adds, if it has any text.
func Parse(file text.File) (*Policy, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(builtIn + "\x00" + file.Text))
	p := &Policy{digest: hex.EncodeToString(sum[:16]), windows: map[drift.Severity]time.Duration{}}
	for _, f := range []text.File{{Name: "built-in", Text: builtIn}, file} {
		if err := p.add(env, f.Text); err != nil {
			return nil, fmt.Errorf("policy %s: %w", f.Name, err)
		}
	}
	return p, nil
}

// Digest changes whenever the policy does. It is empty for no policy.
func (p *Policy) Digest() string {
	if p == nil {
		return ""
	}
	return p.digest
}

// Assess rates an incident by the gravest of its fields. It has no clock, so an
// open window keeps its exception: Incident.Excepted tells whether that has run out.
func (p *Policy) Assess(in drift.Incident) drift.Assessment {
	if p == nil {
		return drift.Assessment{}
	}
	subjects := subjectsOf(in)
	var gravest finding
	var controls []string
	for _, s := range subjects {
		found, bears := p.rate(s)
		gravest, controls = moreSevere(gravest, found), append(controls, bears...)
	}
	slices.Sort(controls)
	return drift.Assessment{
		Severity: gravest.severity, Rule: gravest.name, Risk: gravest.risk, Controls: slices.Compact(controls),
		AllowedSeconds: int64(p.windows[gravest.severity] / time.Second),
		Exception:      p.except(in, subjects, time.Time{}),
	}
}

// rate returns the gravest finding about one field, and the controls of every
// rule that holds.
func (p *Policy) rate(s *subject) (found finding, controls []string) {
	unrated := finding{name: "unrated", risk: "no rule knows what this change did", severity: drift.SeverityMedium}
	// The floor is what the rules that gave no answer might have said.
	var floor finding
	for _, r := range p.rules {
		switch answer, err := r.holds(s); {
		case err != nil:
			floor = moreSevere(floor,
				finding{r.name, "the rule failed, and so is taken to hold: " + err.Error(), r.severity})
		case answer == yes:
			found, controls = moreSevere(found, r.finding), append(controls, r.controls...)
		case answer == undecided && r.severity.Rank() >= unrated.severity.Rank():
			floor = moreSevere(floor, unrated)
		}
	}
	return moreSevere(cmp.Or(found, unrated), floor), controls
}

// moreSevere keeps the first of two findings of one severity.
func moreSevere(a, b finding) finding {
	if b.severity.Rank() > a.severity.Rank() {
		return b
	}
	return a
}
