package policy

import (
	"cmp"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// An owner is what expressions see of one. What is not known is empty.
type owner struct {
	Name      string `cel:"name"`
	Composite string `cel:"composite"`
	Claim     string `cel:"claim"`
	// Namespace is the claim's or else the composite's, and so most often the team's.
	Namespace  string `cel:"ns"`
	Deployer   string `cel:"deployer"`
	Repository string `cel:"repository"`
	Path       string `cel:"path"`
	Revision   string `cel:"revision"`
}

func ownerOf(o drift.Owner) *owner {
	seen := &owner{Name: o.Name, Composite: o.Composite.Name, Claim: o.Claim.Name, Deployer: o.Deployer.Name}
	seen.Namespace = cmp.Or(o.Claim.Namespace, o.Composite.Namespace)
	if len(o.Sources) > 0 {
		seen.Repository, seen.Path, seen.Revision = o.Sources[0].Repository, o.Sources[0].Path, o.Sources[0].Revision
	}
	return seen
}

// labels read as empty where a control plane has none. In CEL that would be an
// error, and a rule that fails is taken to hold.
type labels struct{ traits.Mapper }

func labelsOf(given map[string]string) labels {
	return labels{types.NewStringStringMap(types.DefaultTypeAdapter, given)}
}

func (l labels) Find(key ref.Val) (ref.Val, bool) {
	if value, found := l.Mapper.Find(key); found {
		return value, true
	}
	return types.String(""), true
}

func (l labels) Get(key ref.Val) ref.Val {
	value, _ := l.Find(key)
	return value
}

// testsForLabel reports whether an expression has has(labels.KEY), which would always hold.
func testsForLabel(tree *ast.AST) bool {
	return slices.ContainsFunc(ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.SelectKind)),
		func(e ast.NavigableExpr) bool {
			return e.AsSelect().IsTestOnly() && e.AsSelect().Operand().AsIdent() == "labels"
		})
}
