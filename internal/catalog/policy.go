package catalog

import (
	"net/url"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog/document"
)

// policy rewrites a policy document as AWS reads it. Its Version matters only
// to variables, which the default version takes literally.
func policy(doc document.Node) document.Node {
	statements := document.Node{Kind: '['}
	for _, statement := range doc.Member("Statement").Elements() {
		statement.Items = slices.Clone(statement.Items)
		for i, name := range statement.Names {
			switch item := statement.Items[i]; name {
			case "Principal", "NotPrincipal":
				if item.Text == "*" {
					item = document.Node{}.With("AWS", item)
				}
				statement.Items[i] = rewritten(item, normalPrincipal)
			case "Condition":
				statement.Items[i] = rewritten(item, keepEmpty)
			}
		}
		statements.Items = append(statements.Items, statement)
	}
	out := doc.Without("Version", "Statement").With("Statement", statements)
	hasVariables := statements.Has(func(text string) bool { return strings.Contains(text, "${") })
	if version := doc.Member("Version"); hasVariables && version.Text != "2008-10-17" {
		out = out.With("Version", version)
	}
	return out
}

// rewritten returns a value with each of its scalars passed through a function.
func rewritten(n document.Node, rewrite func(document.Node) document.Node) document.Node {
	if n.IsScalar() {
		return rewrite(n)
	}
	n.Items = slices.Clone(n.Items)
	for i, item := range n.Items {
		n.Items[i] = rewritten(item, rewrite)
	}
	return n
}

func normalPrincipal(principal document.Node) document.Node {
	principal.Text = RootAsAccount(principal.Text)
	return principal
}

// RootAsAccount spells the ARN of an account's root as the account, which a policy
// takes for the same principal. It leaves any other text as it is.
func RootAsAccount(principal string) string {
	arn := principal
	if strings.HasPrefix(arn, "arn%3") {
		arn, _ = url.PathUnescape(arn)
	}
	parts := strings.SplitN(strings.TrimSuffix(arn, ":*"), ":", 6)
	if len(parts) == 6 && parts[0] == "arn" && parts[5] == "root" {
		return parts[4]
	}
	return principal
}

// keepEmpty passes an empty string off as a literal, since to a condition it is
// a value like any other.
func keepEmpty(n document.Node) document.Node {
	if n.Text == "" {
		return document.Node{Kind: '0', Text: `""`}
	}
	return n
}

// policyFromFields returns the document that the classic provider makes of a policy
// that is given field by field.
func policyFromFields(fields document.Node) document.Node {
	list := func(n document.Node, paths ...string) document.Node {
		out := document.Node{Kind: '['}
		for _, path := range paths {
			items, _ := n.All(path)
			out.Items = append(out.Items, items...)
		}
		return out
	}
	principal := func(n document.Node) document.Node {
		if n.First("allowAnon") == "true" {
			return document.Scalar("*")
		}
		if raw, ok := embedded(n.First("raw")); ok {
			return raw
		}
		accounts := list(n, "awsPrincipals.awsAccountId", "awsPrincipals.iamRoleArn", "awsPrincipals.iamUserArn")
		return document.Node{}.With("AWS", accounts).
			With("Service", n.Member("service")).With("Federated", n.Member("federated"))
	}
	statements := document.Node{Kind: '['}
	for _, given := range fields.Member("statements").Elements() {
		var conditions, statement document.Node
		for _, condition := range given.Member("condition").Elements() {
			var keys document.Node
			for _, pair := range condition.Member("conditions").Elements() {
				values := list(pair, "stringValue|dateValue|numericValue|booleanValue|listValue")
				keys = keys.With(pair.First("key"), values)
			}
			conditions = conditions.With(condition.First("operatorKey"), keys)
		}
		for _, name := range []string{"Sid", "Effect", "Action", "NotAction", "Resource", "NotResource"} {
			statement = statement.With(name, given.Member(name))
		}
		statements.Items = append(statements.Items, statement.With("Condition", conditions).
			With("Principal", principal(given.Member("principal"))).
			With("NotPrincipal", principal(given.Member("notPrincipal"))))
	}
	return document.Node{}.With("Version", fields.Member("version")).With("Id", fields.Member("id")).
		With("Statement", statements)
}
