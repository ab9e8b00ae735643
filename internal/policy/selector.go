package policy

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/yamldoc"
)

// A Selector chooses incidents that have been rated. The zero one chooses all.
type Selector struct{ when cel.Program }

// Selects reports whether the expression holds for any field of an incident. One
// that depends on something not yet known does not hold, nor does one that fails.
func (s Selector) Selects(in drift.Incident) (bool, error) {
	if s.when == nil {
		return true, nil
	}
	rating, failure := interpreter.NewActivation(map[string]any{
		"severity": in.Severity.Rank(), "rule": in.Rule, "controls": in.Controls,
		"excepted": in.Exception != nil, "awaited": in.Attribution == drift.Awaited,
	})
	if failure != nil {
		return false, failure
	}
	for _, subject := range subjectsOf(in) {
		value, _, err := s.when.Eval(interpreter.NewHierarchicalActivation(subject, rating))
		if value == types.True {
			return true, nil
		}
		failure = cmp.Or(failure, err)
	}
	return false, failure
}

// selectorEnvironment is what rules see, and what they have found. Severities are
// numbers with names, since as text they would compare by the alphabet.
func selectorEnvironment() (*cel.Env, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	options := []cel.EnvOption{
		cel.Variable("severity", cel.IntType), cel.Variable("rule", cel.StringType),
		cel.Variable("controls", cel.ListType(cel.StringType)),
		cel.Variable("excepted", cel.BoolType), cel.Variable("awaited", cel.BoolType),
	}
	for _, severity := range drift.Severities() {
		options = append(options, cel.Constant(string(severity), cel.IntType, types.Int(severity.Rank())))
	}
	return env.rule.Extend(options...)
}

// NewSelector compiles the value of a key named when. If it is empty, all is chosen.
func NewSelector(when yamldoc.Scalar) (Selector, error) {
	if when.Text == "" {
		return Selector{}, nil
	}
	env, err := selectorEnvironment()
	if err != nil {
		return Selector{}, err
	}
	program, err := compile(env, when)
	if err != nil && regexp.MustCompile(`severity\s*(in|[<>=!]=?)[\s\[]*["']`).MatchString(when.Text) {
		err = when.Errorf("when: a severity has no quotes, as in severity >= high")
	}
	return Selector{program}, err
}

// CheckNegations refuses a file in which an expression begins with a bare !, which
// the YAML parser may drop without a trace.
func CheckNegations(content string) error {
	if found := regexp.MustCompile(`(?im)^[^#\n]*\bwhen:\s*!`).FindStringIndex(content); found != nil {
		return yamldoc.Scalar{Line: 1 + strings.Count(content[:found[1]], "\n")}.Errorf(
			"when begins with !, which YAML takes for a tag: put it in quotes")
	}
	return nil
}
