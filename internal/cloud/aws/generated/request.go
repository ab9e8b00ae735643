package generated

import (
	"maps"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// Response is the member of a call's document that holds its response.
const Response = "response"

// Name gives one spelling to a parameter in an API model and in CloudTrail, which
// differ in case, punctuation and how they name a list: Groups, and groupSet.
func Name(member string) string {
	name := strings.Map(func(r rune) rune {
		if r == '-' || r == '_' {
			return -1
		}
		return r
	}, strings.ToLower(member))
	for _, suffix := range []string{"Set", "List"} {
		if len(member) > len(suffix) && strings.HasSuffix(member, suffix) {
			name = name[:len(name)-len(suffix)]
		}
	}
	return Singular(name)
}

// Singular takes the plural's ending off a word in lower case.
func Singular(word string) string {
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	}
	switch {
	case endsIn("ss", "status", "alias", "bus"):
		return word
	case endsIn("ies"):
		return strings.TrimSuffix(word, "ies") + "y"
	case endsIn("sses", "aliases", "xes"):
		return strings.TrimSuffix(word, "es")
	}
	return strings.TrimSuffix(word, "s")
}

// A Request is what a call says of one resource.
type Request struct {
	// Values holds the parameters that the entry knows. One that is there, and empty, has none.
	Values map[string][]document.Node
	// Others holds the rest, by their names in the call.
	Others document.Node
}

// Texts returns the texts of the first of some parameters, joined by "|", that has any.
func (r Request) Texts(params string) (texts []string) {
	for param := range strings.SplitSeq(params, "|") {
		for _, value := range r.Values[param] {
			if value.IsScalar() && value.Text != "" && value.Text != drift.Redacted {
				texts = append(texts, value.Text)
			}
		}
		if len(texts) > 0 {
			break
		}
	}
	return texts
}

// Read returns a call's request, or one for each element of the entry's list.
func (c *Call) Read(doc document.Node) (requests []Request) {
	outer := reader{call: c, each: c.Each, Request: Request{Values: map[string][]document.Node{}}}
	outer.walk(doc, "", "")
	if c.Each == "" {
		requests = []Request{outer.Request}
	}
	for _, element := range outer.elements {
		inner := reader{call: c, Request: Request{Values: maps.Clone(outer.Values)}}
		inner.walk(element, c.Each, "")
		requests = append(requests, inner.Request)
	}
	return slices.DeleteFunc(requests, func(r Request) bool {
		for param, want := range c.When {
			if !slices.Contains(r.Texts(param), want) {
				return true
			}
		}
		return false
	})
}

type reader struct {
	Request
	call     *Call
	each     string
	elements []document.Node
}

// walk reads the value at a path, which the call itself spells as given.
func (r *reader) walk(n document.Node, path, given string) {
	isParam, known := r.call.paths[path]
	switch {
	case path != "" && path == r.each:
		r.elements = append(r.elements, elements(n)...)
	case isParam:
		r.Values[path] = slices.Concat(r.Values[path], elements(n))
	case known && n.IsScalar() && n.Text == "" && strings.HasPrefix(path, "patchoperation."):
		r.clear(path)
	case path != "" && !known, n.IsScalar():
		if !strings.HasPrefix(path, Response) && !n.Blank() {
			r.Others = r.Others.With(given, n)
		}
	case n.Kind == '[':
		for _, item := range n.Items {
			if name, value, isPair := pair(item); isPair && !r.knows(join(path, "value")) {
				r.walk(value, joinAll(path, name), join(given, name))
			} else {
				r.walk(item, path, given)
			}
		}
	default:
		r.walkMembers(n, path, given)
	}
}

func (r *reader) walkMembers(n document.Node, path, given string) {
	for i, member := range n.Names {
		name := Name(member)
		switch inner := join(path, name); {
		case r.knows(inner):
			r.walk(n.Items[i], inner, join(given, member))
		case name == "quantity":
		case r.isWrapper(name, path):
			r.walk(n.Items[i], path, given)
		default:
			r.walk(n.Items[i], inner, join(given, member))
		}
	}
}

// clear takes in a patch that removes a whole block.
func (r *reader) clear(block string) {
	for param := range r.call.Sets {
		if strings.HasPrefix(param, block+".") {
			r.Values[param] = nil
		}
	}
}

func (r *reader) knows(path string) bool {
	_, known := r.call.paths[path]
	return known
}

// isWrapper reports whether a member that the API model lacks only holds others. XML
// wraps a list's elements, and API Gateway logs a body as updateStageInput.
func (r *reader) isWrapper(name, path string) bool {
	if path == "" {
		return name == strings.ToLower(r.call.Name)+"input"
	}
	return name == "item" || name == "member" || strings.HasSuffix(path, name) && !strings.HasPrefix(path, Response)
}

// pair reads an element that gives a parameter's name as data: a load balancer's
// attribute, or an operation of a JSON patch.
func pair(n document.Node) (name string, value document.Node, ok bool) {
	if path := n.First("path"); path != "" && n.Member("op").Exists() {
		return strings.ReplaceAll(strings.Trim(path, "/"), "/", "."), document.Scalar(n.First("value")), true
	}
	name = n.First("key")
	return name, n.Member("value"), name != "" && len(n.Names) == 2 && n.Member("value").Exists()
}

// elements returns a value as a list, without CloudFront's count and XML's wrappers.
func elements(n document.Node) []document.Node {
	if n.Member("quantity").Exists() && len(n.Without("quantity", "items").Names) == 0 {
		n = n.Member("items")
	}
	return n.Elements()
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

func joinAll(path, dotted string) string {
	for name := range strings.SplitSeq(dotted, ".") {
		path = join(path, Name(name))
	}
	return path
}

// Path returns a dotted path with each name as Name gives it.
func Path(dotted string) string { return joinAll("", dotted) }
