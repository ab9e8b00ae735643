package catalog

import (
	"slices"
	"strings"
)

// policy rewrites a policy document as AWS reads it. Its Version matters only
// to variables, which the default version takes literally.
func policy(doc node) node {
	statements := node{kind: '['}
	for _, statement := range doc.member("Statement").elements() {
		statement.items = slices.Clone(statement.items)
		for i, name := range statement.names {
			switch item := statement.items[i]; name {
			case "Principal", "NotPrincipal":
				if item.text == "*" {
					item = node{}.with("AWS", item)
				}
				statement.items[i] = rewritten(item, rootAsAccount)
			case "Condition":
				statement.items[i] = rewritten(item, keepEmpty)
			}
		}
		statements.items = append(statements.items, statement)
	}
	out := doc.without("Version", "Statement").with("Statement", statements)
	if version := doc.member("Version"); version.text != "2008-10-17" && statements.has(func(text string) bool { return strings.Contains(text, "${") }) {
		out = out.with("Version", version)
	}
	return out
}

// rewritten returns a value with each of its scalars passed through a function.
func rewritten(n node, rewrite func(node) node) node {
	if n.scalar() {
		return rewrite(n)
	}
	n.items = slices.Clone(n.items)
	for i, item := range n.items {
		n.items[i] = rewritten(item, rewrite)
	}
	return n
}

func rootAsAccount(principal node) node {
	if id := parseIdentifier(principal.text); id.arn != "" && id.kind == "" && id.name == "root" {
		return scalar(id.account)
	}
	return principal
}

// keepEmpty passes an empty string off as a literal, since to a condition it is
// a value like any other.
func keepEmpty(n node) node {
	if n.text == "" {
		return node{kind: '0', text: `""`}
	}
	return n
}

// spelledOut returns the document that the classic provider makes of a policy
// that is given field by field.
func spelledOut(fields node) node {
	list := func(n node, paths ...string) node {
		out := node{kind: '['}
		for _, path := range paths {
			items, _ := n.all(path)
			out.items = append(out.items, items...)
		}
		return out
	}
	principal := func(n node) node {
		if n.first("allowAnon") == "true" {
			return scalar("*")
		}
		if raw, ok := document(n.first("raw")); ok {
			return raw
		}
		return node{}.with("AWS", list(n, "awsPrincipals.awsAccountId", "awsPrincipals.iamRoleArn", "awsPrincipals.iamUserArn")).
			with("Service", n.member("service")).with("Federated", n.member("federated"))
	}
	statements := node{kind: '['}
	for _, given := range fields.member("statements").elements() {
		var conditions, statement node
		for _, condition := range given.member("condition").elements() {
			var keys node
			for _, pair := range condition.member("conditions").elements() {
				keys = keys.with(pair.first("key"), list(pair, "stringValue|dateValue|numericValue|booleanValue|listValue"))
			}
			conditions = conditions.with(condition.first("operatorKey"), keys)
		}
		for _, name := range []string{"Sid", "Effect", "Action", "NotAction", "Resource", "NotResource"} {
			statement = statement.with(name, given.member(name))
		}
		statements.items = append(statements.items, statement.with("Condition", conditions).
			with("Principal", principal(given.member("principal"))).with("NotPrincipal", principal(given.member("notPrincipal"))))
	}
	return node{}.with("Version", fields.member("version")).with("Id", fields.member("id")).with("Statement", statements)
}

// bucketACL reads a canned ACL, an access control policy or a list of grants as
// what it grants beyond the owner's full control: "AllUsers READ", or "private".
func bucketACL(from []node) Value {
	var grants, owners []string
	switch from[0].text {
	case "private", "bucket-owner-read", "bucket-owner-full-control":
	case "public-read":
		grants = []string{"AllUsers READ"}
	case "public-read-write":
		grants = []string{"AllUsers READ", "AllUsers WRITE"}
	case "authenticated-read":
		grants = []string{"AuthenticatedUsers READ"}
	case "log-delivery-write":
		grants = []string{"LogDelivery READ_ACP", "LogDelivery WRITE"}
	default:
		items, _ := node{kind: '[', items: from}.all("AccessControlList.Grant|grant|.")
		for _, item := range items {
			user := item.first("grantee.id|id")
			who := filtered(item.first("grantee.uri|uri|grantee.id|id|grantee.emailAddress"), "name")
			if who == "" {
				return setOf(from)
			}
			for _, permission := range item.texts("permission|permissions") {
				if user != "" && permission == "FULL_CONTROL" {
					owners = append(owners, who+" "+permission)
				} else {
					grants = append(grants, who+" "+permission)
				}
			}
		}
	}
	// A bucket's status does not say who owns it, so a lone full control is taken for the owner's.
	if owners = union(owners); len(owners) != 1 || !strings.HasPrefix(owners[0], from[0].first("owner.id")) {
		grants = append(grants, owners...)
	}
	if len(grants) == 0 {
		return quoted("private")
	}
	return quoted(strings.Join(union(grants), ", "))
}
