package aws

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/cloud/aws/generated"
)

// A fieldWrite is what one parameter does to a field.
type fieldWrite struct {
	field  string
	mode   writeMode
	values []document.Node
}

// A writeMode is the index of a map in generated.Call.Writes.
type writeMode int

const (
	sets writeMode = iota
	adds
	removes
)

func writesOf(entry *generated.Call, request generated.Request) (writes []fieldWrite) {
	for _, param := range slices.Sorted(maps.Keys(request.Values)) {
		for mode, fields := range entry.Writes() {
			if field, ok := fields[param]; ok {
				writes = append(writes, fieldWrite{field, writeMode(mode), request.Values[param]})
			}
		}
	}
	return writes
}

// A requestReading gathers the settings that one request writes.
type requestReading struct {
	*kind
	view   catalog.View
	values map[catalog.Key]catalog.Value
	// doubtful holds the settings whose new value may differ from the old in form only.
	doubtful map[catalog.Key]bool
	// secret means that the request sets something which no status shows.
	secret bool
	// unread holds the parameters that set no known field.
	unread document.Node
}

// requestEffect returns what a request does to the resource that it is about.
func (k *kind) requestEffect(
	entry *generated.Call, request generated.Request, doc document.Node, v catalog.View,
) catalog.Effect {
	switch entry.Action {
	case generated.Delete, generated.DeleteParent:
		return catalog.Effect{Writes: []catalog.Write{{Key: catalog.Exists, Value: catalog.Absent}}}
	case generated.Create:
		r := k.NewReading(doc, nil)
		create(r)
		effect := r.Effect(v)
		effect.Inexact = true
		return effect
	}
	r := requestReading{
		kind: k, view: v, values: map[catalog.Key]catalog.Value{}, doubtful: map[catalog.Key]bool{},
		unread: document.Node{Kind: '{'},
	}
	for i, name := range request.Others.Names {
		isOwnName := func(text string) bool { return text != "" && k.among(v.Identity.Names, parseIdentifier(text)) }
		saysNothing := document.Under([]string{record, catalog.Tags}, name) || k.cloud.entries.IsNoise(name)
		if !saysNothing && !request.Others.Items[i].Has(isOwnName) {
			r.unread = r.unread.With(name, request.Others.Items[i])
		}
	}
	for _, w := range writesOf(entry, request) {
		r.read(w)
	}
	for field, value := range entry.Implies {
		r.imply(field, catalog.TextValue(value))
	}
	if entry.Action == generated.Put {
		r.readOmitted(entry, request)
	}
	return r.effect(entry, doc)
}

// setting returns the setting of the first of some fields that the resource has, or else of the last.
func (r *requestReading) setting(fields string) (key catalog.Key, ok bool) {
	for field := range strings.SplitSeq(fields, "|") {
		key, ok = r.SettingAt(field)
		if ok && current(key, r.view) != catalog.Unknown {
			break
		}
	}
	return key, ok
}

func (r *requestReading) read(w fieldWrite) {
	if field, isMap := strings.CutSuffix(w.field, ".*"); isMap {
		r.readMap(field, w)
		return
	}
	key, ok := r.setting(w.field)
	switch {
	case strings.HasSuffix(string(key), "SecretRef"):
		r.secret = r.secret || len(w.values) > 0
		return
	case !ok:
		r.unread = r.unread.With(w.field, document.Node{Kind: '[', Items: w.values})
		return
	}
	before := current(key, r.view)
	if earlier, written := r.values[key]; written {
		before = earlier
	}
	var given []catalog.Value
	for _, n := range w.values {
		given = append(given, valuesOfParameter(n, before)...)
	}
	declared := r.view.State.Declared.Get(key)
	r.values[key] = respell(combine(w.mode, before, given), declared, before)
}

func (r *requestReading) readMap(field string, w fieldWrite) {
	for _, n := range w.values {
		if n.IsScalar() { // hidden, or a patch of the whole
			r.unread = r.unread.With(field, n)
			continue
		}
		for path, value := range catalog.Flatten(document.Node{}.With(field, n)) {
			if key, ok := r.SettingAt(path); ok && w.mode == sets {
				r.values[key] = value
			} else {
				r.unread = r.unread.With(path, document.Parse(value.JSON()))
			}
		}
	}
}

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
func combine(mode writeMode, before catalog.Value, given []catalog.Value) catalog.Value {
	had, given := before.Elements(), catalog.ListOf(given).Elements()
	switch mode {
	case adds:
		return catalog.ListOf(slices.Concat(had, given))
	case removes:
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
			return !slices.Contains(all, v) && !slices.ContainsFunc(all, func(o catalog.Value) bool { return sameName(v, o) })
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

// imply takes in a value that the call's name gives. An empty one clears what is there.
func (r *requestReading) imply(field string, value catalog.Value) {
	field, isMap := strings.CutSuffix(field, ".*")
	key, ok := r.SettingAt(field)
	if ok && !isMap && current(key, r.view) != catalog.Unknown {
		r.values[key] = value
	}
}

// readOmitted takes in the declared fields that a call leaves out, and so resets. The
// default may be what is declared, except for a list or a reference.
func (r *requestReading) readOmitted(entry *generated.Call, request generated.Request) {
	if len(r.values) == 0 {
		return
	}
	for _, field := range entry.Sets {
		key, ok := r.setting(field)
		declared := r.view.State.Declared.Get(key)
		_, given := r.values[key]
		if !ok || given || declared == catalog.Unknown && !r.view.Written.Has(key) || current(key, r.view).Zero() {
			continue
		}
		hasNoDefault := strings.HasPrefix(string(declared), `"arn:`) || strings.HasPrefix(string(declared), `["arn:`)
		isKept := strings.Contains(strings.ToLower(field), "role") || !request.Others.Without(record).Blank()
		r.values[key] = catalog.Absent
		r.doubtful[key] = declared != catalog.Unknown && (!hasNoDefault || isKept)
	}
}

// effect sorts what was read by how sure it is to be a change.
func (r *requestReading) effect(entry *generated.Call, doc document.Node) catalog.Effect {
	effect := catalog.Effect{Inexact: true}
	if entry.Action == generated.Put && r.view.Written.Get(catalog.Exists) == catalog.Absent {
		effect.Writes = append(effect.Writes, catalog.Write{Key: catalog.Exists, Value: catalog.Present})
	}
	var extra, zeros []catalog.Write
	for _, key := range slices.Sorted(maps.Keys(r.values)) {
		w := catalog.Write{Key: key, Value: r.values[key]}
		switch known := current(key, r.view) != catalog.Unknown; {
		case r.doubtful[key]:
			effect.Possible = append(effect.Possible, w)
		case known:
			effect.Writes = append(effect.Writes, w)
		case w.Value.Zero():
			zeros = append(zeros, w) // a provider leaves these out
		default:
			extra = append(extra, w)
		}
	}
	addExtra(&effect, extra, doc, r.view)
	if len(effect.Writes) == 0 && r.unread.Empty() {
		effect.Writes = zeros
	}
	takesParameters := slices.ContainsFunc(entry.Writes(), func(m map[string]string) bool { return len(m) > 0 })
	saysNothing := r.unread.Empty() && takesParameters && len(r.values) == 0 && polarity(verbOf(entry)) == catalog.Unknown
	if r.secret || len(effect.Writes) == 0 && !saysNothing {
		action, object := verb(entry.Name)
		effect.Rest = opaque(action, object, catalog.ValueOf(r.unread))
	}
	return effect
}

func verbOf(entry *generated.Call) string {
	action, _ := verb(entry.Name)
	return action
}

// fieldOf returns the setting that a parameter of a written entry's call sets, and
// whether the resource is known to have it.
func (k *kind) fieldOf(call, param string, fields []catalog.Key) (catalog.Key, bool) {
	if key, ok := findField(fields, param); ok {
		return key, true
	}
	if k.generated == nil {
		return "", false
	}
	for _, entry := range k.generated.Calls {
		field := cmp.Or(entry.Sets[generated.Path(param)], entry.Sets[generated.Path(param+".value")])
		if entry.Name != call || field == "" || strings.HasSuffix(field, "SecretRef") {
			continue
		}
		if key, ok := k.SettingAt(field); ok {
			return key, slices.Contains(fields, key)
		}
	}
	return "", false
}
