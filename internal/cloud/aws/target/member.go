package target

import (
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A member is a string in a request or response that may identify a resource.
type member struct {
	Target
	// stem is the kind of thing identified: "dbinstance" for dBInstanceIdentifier,
	// and nothing for a bare name, id or arn.
	stem string
	// suffixed means that the name says it is an identifier, as "cluster" does not.
	suffixed bool
	location
}

// A location is what matters about the way to a value.
type location struct {
	// top means that only packaging lies around it. near allows blocks that are
	// named after the call's own subject, too.
	top, near bool
	// listed means that it is an element of a list, and inList that a block around it is.
	listed, inList bool
}

type members []*member

func (ms members) where(keep func(*member) bool) members {
	var kept members
	for _, m := range ms {
		if keep(m) {
			kept = append(kept, m)
		}
	}
	return kept
}

func (ms members) kinds() map[string]bool {
	kinds := map[string]bool{}
	for _, m := range ms {
		kinds[m.stem] = true
	}
	return kinds
}

// ifOneKind returns the members unless there is a choice to make among them.
func (ms members) ifOneKind() members {
	if len(ms.kinds()) > 1 {
		return nil
	}
	return ms
}

const (
	maxIdentifier = 2048 // the length of the longest ARN
	maxName       = 128  // more than any member's name has
)

// identifiers lists the members of a request or response in their order.
func identifiers(j drift.JSON, service string, a action) members {
	if j == "" {
		return nil
	}
	w := walker{service: service, action: a}
	// Evidence holds valid JSON. Of other text, what precedes the fault counts.
	_ = json.Unmarshal([]byte(j), &w, jsontext.AllowDuplicateNames(true))
	return w.found
}

type walker struct {
	service string
	action  action
	dec     *jsontext.Decoder
	found   members
}

// A path is a location, and the name of the nearest member that is more than packaging.
type path struct {
	name string
	location
}

// UnmarshalJSONFrom walks with one of the library's pooled decoders.
func (w *walker) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	w.dec = dec
	return w.value(path{location: location{top: true, near: true}})
}

func (w *walker) value(p path) error {
	token, err := w.dec.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '"':
		// Further off, only the ID of a rule can be a target.
		if p.near || strings.Contains(p.name, "Rule") {
			w.add(p, token.String())
		}
	case '[':
		return w.array(p)
	case '{':
		return w.object(p)
	}
	return nil
}

func (w *walker) array(p path) error {
	p.listed = true
	for w.dec.PeekKind() != ']' {
		err := w.value(p)
		if err != nil {
			return err
		}
	}
	_, err := w.dec.ReadToken()
	return err
}

func (w *walker) object(p path) error {
	inner := w.enter(p)
	for {
		name, err := w.dec.ReadToken()
		if err != nil || name.Kind() == '}' {
			return err
		}
		next := inner
		next.name = name.String()
		if oneOf(next.name, "items", "item", "member", "content") {
			next = p
		}
		// A name is looked at once for each value in its list.
		next.name = next.name[:min(len(next.name), maxName)]
		err = w.value(next)
		if err != nil {
			return err
		}
	}
}

// enter returns the path to the members of the block at p.
func (w *walker) enter(p path) path {
	inner := path{location: location{inList: p.inList || p.listed}}
	block := normalName(p.name)
	if !p.near || mention(block, w.service) {
		return inner
	}
	_, isMessage := cutAny(block, "request", "response", "result")
	isInput := strings.HasPrefix(block, w.action.verb) && strings.HasSuffix(block, "input")
	if block == "" || isMessage || isInput {
		inner.top, inner.near = p.top, true
		return inner
	}
	if w.action.isHead(singular(block)) {
		inner.near = true
		return inner
	}
	wrappers := []string{
		"set", "list", "input", "summary", "metadata", "description", "details", "detail", "status", "info",
	}
	for wrapped := true; wrapped; {
		block, wrapped = cutAny(block, wrappers...)
	}
	block = singular(block)
	isHolder := !w.action.makes() && w.action.position(block) == 0
	inner.near = block == "" || block == "resource" || w.action.isHead(block) || isHolder
	return inner
}

func (w *walker) add(p path, value string) {
	if value == "" || value == drift.Redacted || len(value) > maxIdentifier {
		return
	}
	stem, suffixed := stemOf(p.name)
	isValueList := p.listed && !w.action.deletes() && stem != "resource"
	switch {
	case mention(stem, w.service):
		return
	// A list of blocks with bare IDs is a setting's value: the targets in PutTargets.
	case stem == "" && (!suffixed || p.inList && !w.action.makes()):
		return
	// So is a list without a suffix, as in SetSecurityGroups, or a document.
	case !suffixed && (!p.top || isValueList || strings.ContainsAny(value, "{ \n")):
		return
	case !suffixed && !w.action.opensWith(stem) && !oneOf(stem, "resource", "rule"):
		return
	}
	if strings.HasPrefix(value, "arn%3A") {
		if decoded, err := url.PathUnescape(value); err == nil {
			value = decoded
		}
	}
	w.found = append(w.found, &member{Target{p.name, value}, stem, suffixed, p.location})
}

// stemOf takes a member's name apart: vpcSecurityGroupIds has the stem
// "vpcsecuritygroup" and a suffix.
func stemOf(name string) (stem string, suffixed bool) {
	normal := normalName(name)
	if normal == "publicip" { // An Elastic IP's only name.
		return normal, true
	}
	stem, _ = cutAny(normal, "list", "set")
	stem, suffixed = cutAny(stem,
		"identifiers", "identifier", "names", "name", "arns", "arn", "urls", "url", "uuid", "ids", "id")
	if !suffixed {
		stem = normal
	}
	// A rename or a copy gives its subject's next name.
	for _, prefix := range []string{"new", "target"} {
		if rest, ok := strings.CutPrefix(stem, prefix); ok && !oneOf(rest, "", "s", "group", "key") {
			stem = rest
		}
	}
	return singular(stem), suffixed
}

// mention reports whether a stem never names what a call to the service changes.
func mention(stem, service string) bool {
	switch {
	case strings.HasSuffix(stem, "role"), strings.HasPrefix(stem, "iam"):
		return service != "iam"
	case strings.Contains(stem, "kms"):
		return service != "kms"
	case stem == "destination":
		return service != "logs"
	case stem == "account":
		return service != "organizations"
	}
	return strings.HasPrefix(stem, "source") || strings.HasSuffix(stem, "region") ||
		strings.HasSuffix(stem, "version") ||
		oneOf(stem, "revision", "statement", "attribute", "metric", "display", "device", "owner", "registry",
			"catalog", "request", "clientrequest", "creatorrequest", "operation", "change")
}

// normalName puts a name in lower case and drops its separators.
func normalName(name string) string {
	normal := make([]byte, 0, 64)
	for _, c := range []byte(name) {
		switch {
		case 'A' <= c && c <= 'Z':
			normal = append(normal, c+'a'-'A')
		case c != '-' && c != '_':
			normal = append(normal, c)
		}
	}
	return string(normal)
}

// cutAny removes the first of the suffixes that s has, and reports whether it had one.
func cutAny(s string, suffixes ...string) (string, bool) {
	for _, suffix := range suffixes {
		if rest, ok := strings.CutSuffix(s, suffix); ok {
			return rest, true
		}
	}
	return s, false
}
