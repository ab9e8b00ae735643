package aws

import (
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/cloud/aws/generated"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// valuesOfParameter reads a parameter as its values. Auto Scaling joins subnets by commas.
func valuesOfParameter(n document.Node, before catalog.Value) (values []catalog.Value) {
	if !strings.HasPrefix(n.Text, "subnet-") {
		return []catalog.Value{valueOf(n, before)}
	}
	for text := range strings.SplitSeq(n.Text, ",") {
		values = append(values, catalog.TextValue(strings.TrimSpace(text)))
	}
	return values
}

// valueOf reads a parameter as the field would hold it.
func valueOf(n document.Node, before catalog.Value) catalog.Value {
	if chosen := catalog.Choice(n); chosen != catalog.Absent {
		return chosen
	}
	// EC2 and XML put each element of a list in a block of its own.
	if len(n.Names) == 1 && !n.Member("Statement").Exists() && !strings.HasPrefix(string(before), "{") {
		n = n.Items[0]
	}
	if before == "true" || before == "false" {
		switch strings.ToLower(n.Text) {
		case "enabled", "on":
			return "true"
		case "disabled", "off":
			return "false"
		}
	}
	return catalog.ValueOf(n)
}

// combine returns a field's value after a write.
func combine(mode generated.Mode, before catalog.Value, given []catalog.Value) catalog.Value {
	had, given := before.Elements(), catalog.ListOf(given).Elements()
	switch mode {
	case generated.Adds:
		return catalog.ListOf(slices.Concat(had, given))
	case generated.Removes:
		left := slices.DeleteFunc(slices.Clone(had), func(v catalog.Value) bool { return slices.Contains(given, v) })
		if len(left) == len(had) && before != catalog.Absent {
			return catalog.Unknown // it is spelled otherwise, or was not known to be there
		}
		return catalog.ListOf(left)
	}
	return catalog.ListOf(given)
}

// respell returns the spelling in the spec or the status for a value that means the same.
func respell(value catalog.Value, others ...catalog.Value) catalog.Value {
	allAmong := func(some, all []catalog.Value) bool {
		return !slices.ContainsFunc(some, func(v catalog.Value) bool {
			return !slices.Contains(all, v) && !slices.ContainsFunc(all, func(o catalog.Value) bool {
				return sameName(v, o)
			})
		})
	}
	elements := value.Elements()
	for _, other := range others {
		if have := other.Elements(); len(have) > 0 && allAmong(elements, have) && allAmong(have, elements) {
			return other
		}
	}
	return value
}

// sameName reports whether two texts name one thing: by its ARN and its name, or with a domain's last dot.
func sameName(a, b catalog.Value) bool {
	x, y := parseIdentifier(strings.Trim(string(a), `"`)), parseIdentifier(strings.Trim(string(b), `"`))
	return x.name == y.name && (x.arn == "" || y.arn == "") && !conflict(x.account, y.account)
}

// documentValue returns blocks as the text in which a spec or a status has them, if
// it has the same. Its names are the API's, which CloudTrail logs in another case.
func documentValue(blocks []document.Node, others ...catalog.Value) catalog.Value {
	given := leavesOf(blocks)
	for _, other := range others {
		text := document.Parse(other.JSON()).Text
		if slices.Equal(given, leavesOf(document.Parse(drift.JSON(text)).Elements())) {
			return other
		}
	}
	values := make([]catalog.Value, len(given))
	for i, leaf := range given {
		values[i] = catalog.Quoted(leaf)
	}
	return catalog.ListOf(values)
}

// leavesOf returns each value and each empty block of some named blocks, as name.path=value.
func leavesOf(blocks []document.Node) []string {
	var leaves []string
	var walk func(path string, n document.Node)
	walk = func(path string, n document.Node) {
		if n.IsScalar() && !catalog.ValueOf(n).Zero() || n.Kind == '{' && n.Empty() {
			leaves = append(leaves, path+"="+n.Text)
		}
		for i, item := range n.Items {
			if n.Kind == '{' {
				walk(path+"."+strings.ToLower(n.Names[i]), item)
			} else {
				walk(path, item)
			}
		}
	}
	for _, block := range blocks {
		walk(block.First("name"), block)
	}
	return catalog.Union(leaves)
}
