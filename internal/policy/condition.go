package policy

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/driftwindow/driftwindow/internal/text/yamldoc"
)

// maxCost stops an expression after some milliseconds. Unlike a timeout, it
// stops it at the same step on every machine.
const maxCost = 100_000

// A condition says which fields a rule or an exception is about.
type condition struct {
	// settings are as in s3:acl, or tags for any service. None means all.
	settings []string
	// The kind must have one of kinds, and the name one of words and none of except, where any are given.
	kinds, words, except []phrase
	when                 cel.Program
}

func (c condition) fitsWords(s *subject) bool {
	return (c.kinds == nil || s.kind.hasAny(c.kinds)) && (c.words == nil || s.name.hasAny(c.words)) &&
		!s.name.hasAny(c.except)
}

type answer int

const (
	no answer = iota
	yes
	// undecided means that the answer depends on something that nobody saw.
	undecided
)

func (c condition) holds(s *subject) (answer, error) {
	if len(c.settings) > 0 && !slices.ContainsFunc(c.settings, s.isAbout) || !c.fitsWords(s) {
		return no, nil
	}
	if c.when == nil {
		return yes, nil
	}
	switch value, _, err := c.when.Eval(s); {
	case err != nil:
		return undecided, err
	case types.IsUnknown(value):
		return undecided, nil
	case value == types.True:
		return yes, nil
	}
	return no, nil
}

// environments are the vocabularies of the two kinds of expression.
type environments struct{ rule, exception *cel.Env }

func environment() (environments, error) {
	object := func(name string) *cel.Type { return cel.ObjectType("policy." + name) }
	rule, err := cel.NewEnv(
		ext.NativeTypes(ext.ParseStructTags(true), reflect.TypeFor[incident](), reflect.TypeFor[resource](),
			reflect.TypeFor[field](), reflect.TypeFor[change](), reflect.TypeFor[traffic](), reflect.TypeFor[owner]()),
		ext.Strings(), ext.Sets(),
		cel.CrossTypeNumericComparisons(true),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),

		cel.Variable("incident", object("incident")),
		cel.Variable("resource", object("resource")),
		cel.Variable("owner", object("owner")),
		cel.Variable("labels", cel.MapType(cel.StringType, cel.StringType)),
		cel.Variable("field", object("field")),
		cel.Variable("before", cel.DynType),
		cel.Variable("after", cel.DynType),
		cel.Variable("move", cel.StringType),
		cel.Variable("added", cel.ListType(cel.StringType)),
		cel.Variable("removed", cel.ListType(cel.StringType)),
		cel.Variable("opened", cel.ListType(object("traffic"))),
		cel.Variable("closed", cel.ListType(object("traffic"))),
		cel.Variable("changes", cel.ListType(object("change"))),

		predicate("off", func(v any) bool { return v == nil || v == false || v == 0.0 }),
		predicate("world", func(v any) bool { return slices.ContainsFunc(texts(v), world) }),
		predicate("isDocument", func(v any) bool { return len(statements(v)) > 0 }),
		predicate("allows", func(v any) bool { return mayHave(v, "Allow") }),
		predicate("denies", func(v any) bool { return mayHave(v, "Deny") }),
		predicate("grantsEveryone", func(v any) bool {
			return slices.ContainsFunc(statements(v), statement.grantsEveryone)
		}),
		predicate("grantsEverything", func(v any) bool {
			return slices.ContainsFunc(statements(v), statement.grantsEverything)
		}),
		cel.Function("items", cel.Overload("items", []*cel.Type{cel.DynType}, cel.ListType(cel.DynType),
			cel.UnaryBinding(func(v ref.Val) ref.Val { return wrap(items(unwrap(v))) }))),
		cel.Function("without", cel.Overload("without", []*cel.Type{cel.DynType, cel.DynType}, cel.DynType,
			cel.BinaryBinding(func(a, b ref.Val) ref.Val { return wrap(without(unwrap(a), unwrap(b))) }))),
	)
	if err != nil {
		return environments{}, err
	}
	exception, err := rule.Extend(cel.Variable("change", object("change")))
	return environments{rule, exception}, err
}

func predicate(name string, holds func(any) bool) cel.EnvOption {
	return cel.Function(name, cel.Overload(name, []*cel.Type{cel.DynType}, cel.BoolType,
		cel.UnaryBinding(func(v ref.Val) ref.Val { return types.Bool(holds(unwrap(v))) })))
}

func wrap(v any) ref.Val { return types.DefaultTypeAdapter.NativeToValue(v) }

// unwrap returns a value as encoding it in JSON and decoding it would.
func unwrap(v ref.Val) any {
	switch v := v.Value().(type) {
	case map[string]any, []any, string, bool, float64:
		return v
	}
	if encoded, err := v.ConvertToNative(reflect.TypeFor[*structpb.Value]()); err == nil {
		return encoded.(*structpb.Value).AsInterface() //nolint:forcetypeassert // the type that was asked for
	}
	return nil
}

func compile(env *cel.Env, when yamldoc.Scalar) (cel.Program, error) {
	ast, issues := env.Compile(when.Text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		if when.Block {
			when.Line += max(first.Location.Line(), 1)
		}
		return nil, when.Errorf("when: %s", strings.TrimSuffix(first.Message, " (in container '')"))
	}
	if ast.OutputType() != cel.BoolType {
		return nil, when.Errorf("when gives %s, not true or false: compare it with something", ast.OutputType())
	}
	if testsForLabel(ast.NativeRep()) {
		return nil, when.Errorf(`when: a missing label is empty, so write labels.KEY != "" in place of has`)
	}
	program, err := env.Program(ast, cel.CostLimit(maxCost), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return nil, fmt.Errorf("line %d: when: %w", when.Line, err)
	}
	return program, nil
}
