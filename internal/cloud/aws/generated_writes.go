package aws

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/catalog/document"
	"github.com/driftwindow/driftwindow/internal/cloud/aws/generated"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A fieldWrite is what one parameter does to a field.
type fieldWrite struct {
	field  string
	mode   generated.Mode
	values []document.Node
}

func writesOf(entry *generated.Call, request generated.Request) (writes []fieldWrite) {
	for _, param := range slices.Sorted(maps.Keys(request.Values)) {
		if field, mode := entry.Field(param); field != "" {
			writes = append(writes, fieldWrite{field, mode, request.Values[param]})
		}
	}
	return writes
}

// A requestReading gathers the settings that one request writes.
type requestReading struct {
	*kind
	view   catalog.View
	values map[catalog.Key]catalog.Value
	// possible holds those of them that are changes only if the status comes to show it.
	possible map[catalog.Key]bool
	isForm   bool // it comes from a console, and has several settings
	// secrets names what the request sets that a spec keeps in a Secret, and so no status shows.
	secrets []string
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
	writes := writesOf(entry, request)
	r := requestReading{
		kind: k, view: v, values: map[catalog.Key]catalog.Value{}, possible: map[catalog.Key]bool{},
		unread: document.Node{Kind: '{'}, isForm: isFromConsole(doc) && len(writes) > 2,
	}
	for i, name := range request.Others.Names {
		r.readOther(name, request.Others.Items[i])
	}
	for _, w := range writes {
		r.read(w)
	}
	for field, value := range entry.Implies {
		r.imply(field, catalog.TextValue(value))
	}
	if entry.Action == generated.Put {
		r.readOmitted(entry)
	}
	return r.effect(entry, doc)
}

// readOther takes in a parameter that the entry lacks, unless it says nothing of a setting.
func (r *requestReading) readOther(name string, value document.Node) {
	isOwnName := func(text string) bool { return text != "" && r.among(r.view.Identity.Names, parseIdentifier(text)) }
	if document.Under([]string{record, catalog.Tags}, name) || r.cloud.entries.IsNoise(name) || value.Has(isOwnName) {
		return
	}
	r.unread = r.unread.With(name, value)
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
		if len(w.values) > 0 {
			r.secrets = append(r.secrets, strings.TrimSuffix(string(key), "SecretRef"))
		}
		return
	case !ok:
		r.unread = r.unread.With(w.field, document.Node{Kind: '[', Items: w.values})
		return
	}
	before := current(key, r.view)
	if earlier, written := r.values[key]; written {
		before = earlier
	}
	if strings.HasSuffix(string(key), "Json") {
		r.values[key] = documentValue(w.values, r.view.State.Declared.Get(key), before)
		return
	}
	var given []catalog.Value
	for _, n := range w.values {
		given = append(given, valuesOfParameter(n, before)...)
	}
	declared := r.view.State.Declared.Get(key)
	r.values[key] = respell(combine(w.mode, before, given), declared, before)
	// A form of several settings sends what CloudTrail hides whether or not it was changed.
	r.possible[key] = r.isForm && slices.ContainsFunc(w.values, func(n document.Node) bool { return isHidden(n.Text) })
}

func (r *requestReading) readMap(field string, w fieldWrite) {
	for _, n := range w.values {
		if n.IsScalar() { // hidden, or a patch of the whole
			r.unread = r.unread.With(field, n)
			continue
		}
		for path, value := range catalog.Flatten(document.Node{}.With(field, n)) {
			if key, ok := r.SettingAt(path); ok && w.mode == generated.Sets {
				r.values[key] = value
			} else {
				r.unread = r.unread.With(path, document.Parse(value.JSON()))
			}
		}
	}
}

// imply takes in a value that the call's name gives. An empty one clears what is there.
func (r *requestReading) imply(field string, value catalog.Value) {
	field, isMap := strings.CutSuffix(field, ".*")
	key, ok := r.SettingAt(field)
	if ok && !isMap && current(key, r.view) != catalog.Unknown {
		r.values[key] = value
	}
}

// readOmitted takes in the fields that a call leaves out, and so resets.
func (r *requestReading) readOmitted(entry *generated.Call) {
	for _, field := range entry.Sets {
		key, ok := r.setting(field)
		declared := r.view.State.Declared.Get(key)
		_, given := r.values[key]
		wasSet := declared != catalog.Unknown || r.view.Written.Has(key)
		if !ok || given || !wasSet || current(key, r.view).Zero() {
			continue
		}
		r.values[key] = catalog.Absent
		// An unread parameter may be this one under another name.
		r.possible[key] = declared != catalog.Unknown && (mayBeDefault(key, declared) || !r.unread.Empty())
	}
}

// mayBeDefault reports whether a setting may have a value although a call leaves it out.
// AWS makes up no reference, and turns on little that is not named for being enabled.
func mayBeDefault(key catalog.Key, value catalog.Value) bool {
	name := strings.ToLower(string(key))
	isReference := strings.HasPrefix(strings.TrimLeft(string(value), `["`), "arn:") && !strings.Contains(name, "role")
	isRequirement := value == "true" && strings.Contains(name, "require")
	return !isReference && !isRequirement
}

// effect sorts what was read by how sure it is to be a change.
func (r *requestReading) effect(entry *generated.Call, doc document.Node) catalog.Effect {
	effect := catalog.Effect{Inexact: true}
	setsItAnew := entry.Action == generated.Put || len(entry.Keys) == 0 || entry.Kind.Part
	if setsItAnew && r.view.Written.Get(catalog.Exists) == catalog.Absent {
		effect.Writes = append(effect.Writes, catalog.Write{Key: catalog.Exists, Value: catalog.Present})
	}
	var firstSet, zeros []catalog.Write
	for _, key := range slices.Sorted(maps.Keys(r.values)) {
		w := catalog.Write{Key: key, Value: r.values[key], Resettable: true}
		switch known := current(key, r.view) != catalog.Unknown; {
		case r.possible[key]:
			effect.Possible = append(effect.Possible, w)
		case known:
			effect.Writes = append(effect.Writes, w)
		case w.Value.Zero():
			zeros = append(zeros, w) // a provider leaves these out, so they are most likely as they were
		default:
			firstSet = append(firstSet, w)
		}
	}
	addExtra(&effect, firstSet, doc, r.view)
	if len(effect.Writes) == 0 && r.unread.Empty() {
		effect.Writes = zeros
	}
	action, object := verb(entry.Name)
	// UpdateService with no more than forceNewDeployment sets nothing. DisableLogging needs no parameter.
	setsNothing := entry.HasParameters() && r.unread.Empty() && len(r.values) == 0 &&
		polarity(action) == catalog.Unknown
	if len(r.secrets) > 0 || len(effect.Writes) == 0 && !setsNothing {
		effect.Rest = opaque(action, object, catalog.ValueOf(r.rest()))
	}
	return effect
}

// rest returns the parameters of unknown effect. It names the secrets, so that a new password is rated as one.
func (r *requestReading) rest() document.Node {
	rest := r.unread
	if r.isForm {
		return rest // a form sends its secrets whether or not they were changed
	}
	for _, name := range r.secrets {
		rest = rest.With(name, document.Node{Kind: '"', Text: drift.Redacted})
	}
	return rest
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
