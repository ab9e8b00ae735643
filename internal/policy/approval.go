package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
)

// wholeChange stands for a use of a change of which it cannot be told what it reads.
const wholeChange = "*"

// changeMembers returns the members of changes that an expression reads.
func changeMembers(e ast.NavigableExpr) (members []string) {
	for _, found := range ast.MatchDescendants(e, ast.AllMatcher()) {
		parent, ok := found.Parent()
		isChange := found.Type().TypeName() == "policy.change"
		switch {
		case !ok, parent.AsCall().FunctionName() == overloads.Size:
		case isChange && parent.Kind() == ast.SelectKind:
			members = append(members, parent.AsSelect().FieldName())
		case isChange, found.AsIdent() == "changes" && parent.Kind() != ast.ComprehensionKind:
			members = append(members, wholeChange)
		}
	}
	return members
}

// restsOnCallersChoice reports whether a caller could make an expression hold by picking a session
// name, a source identity, a user agent, an address or a moment, whichever role or user they call as.
func restsOnCallersChoice(e ast.NavigableExpr) bool {
	chosen := []string{"actor", "arn", "channel", "sourceAddress", wholeChange}
	readsChosen := slices.ContainsFunc(changeMembers(e), func(member string) bool {
		return slices.Contains(chosen, member)
	})
	if !readsChosen && !readsOtherChanges(e) || limitsPrincipal(e) {
		return false
	}
	switch e.AsCall().FunctionName() {
	case operators.LogicalAnd, operators.LogicalOr:
		return slices.ContainsFunc(e.Children(), restsOnCallersChoice)
	}
	return true
}

// readsOtherChanges reports whether an expression looks into the list of changes. A caller who picks
// the moment can add their own change to the incident of one that is approved.
func readsOtherChanges(e ast.NavigableExpr) bool {
	return slices.ContainsFunc(ast.MatchDescendants(e, ast.AllMatcher()), func(found ast.NavigableExpr) bool {
		parent, ok := found.Parent()
		return ok && found.AsIdent() == "changes" && parent.AsCall().FunctionName() != overloads.Size
	})
}

// limitsPrincipal reports whether an expression can hold only for roles or users that it names.
// It knows the plain ways of saying so, and takes any other for no limit.
func limitsPrincipal(e ast.NavigableExpr) bool {
	operands, function := e.Children(), e.AsCall().FunctionName()
	if e.Kind() != ast.CallKind || len(operands) != 2 {
		return false
	}
	switch function {
	case operators.LogicalAnd:
		return limitsPrincipal(operands[0]) || limitsPrincipal(operands[1])
	case operators.LogicalOr:
		return limitsPrincipal(operands[0]) && limitsPrincipal(operands[1])
	case operators.Equals:
		return names(operands[0], function, operands[1]) || names(operands[1], function, operands[0])
	case operators.In:
		namesNobody := func(item ast.Expr) bool { return !names(operands[0], operators.Equals, item) }
		return operands[1].Kind() == ast.ListKind && !slices.ContainsFunc(operands[1].AsList().Elements(), namesNobody)
	}
	return names(operands[0], function, operands[1])
}

// names reports whether comparing a member of the change with a literal singles out some roles or users.
func names(member ast.Expr, function string, literal ast.Expr) bool {
	if member.AsSelect().Operand().AsIdent() != "change" || literal.Kind() != ast.LiteralKind {
		return false
	}
	text, _ := literal.AsLiteral().Value().(string)
	switch member.AsSelect().FieldName() {
	case "role":
		return namesRole(function, text)
	case "arn":
		// A session's ARN ends in what the caller chose, so only its beginning counts.
		fromTheStart := function == operators.Equals || function == overloads.StartsWith
		return fromTheStart && regexp.MustCompile(`^arn:.+:(assumed-role/[^/]+/|user/.|root$)`).MatchString(text)
	}
	return false
}

// namesRole tries the comparison on a caller with no role, and on roles that no policy names.
func namesRole(function, text string) bool {
	holds, known := map[string]func(role, text string) bool{
		operators.Equals:     func(role, text string) bool { return role == text },
		overloads.StartsWith: strings.HasPrefix,
		overloads.EndsWith:   strings.HasSuffix,
		overloads.Contains:   strings.Contains,
		overloads.Matches: func(role, pattern string) bool {
			matched, err := regexp.MatchString(pattern, role)
			return matched || err != nil
		},
	}[function]
	return known && !slices.ContainsFunc(strangers(text), func(role string) bool { return holds(role, text) })
}

// strangers are made-up roles in the account that a text names, or begins to name, spelled as roles commonly are.
func strangers(text string) []string {
	const noAccount = "000000000000"
	digits := cmp.Or(regexp.MustCompile(`\d{12}`).FindString(text), regexp.MustCompile(`\d{1,11}$`).FindString(text))
	account := (digits + noAccount)[:len(noAccount)]
	roles := []string{""}
	for _, name := range []string{"~", "zqxj", "ZQXJ", "Zqxj-zqxj_zqxj"} {
		roles = append(roles, "arn:"+partitionOf(text)+":iam::"+account+":role/"+name)
	}
	return roles
}

func partitionOf(text string) string {
	return regexp.MustCompile(`\baws(-cn|-us-gov)?\b`).FindString(text + " aws")
}
