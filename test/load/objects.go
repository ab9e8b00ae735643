package load

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// A resource is what never changes about a managed resource.
type resource struct {
	kind                  *kind
	team, account, region string
	name, uid, id         string
	born                  time.Time
}

// fill puts a resource's particulars into one of its kind's templates.
func (r *resource) fill(template string, changed bool) string {
	return os.Expand(template, func(variable string) string {
		switch variable {
		case "name":
			return r.name
		case "id":
			return r.id
		case "team":
			return r.team
		case "account":
			return r.account
		case "region":
			return r.region
		case "born":
			return second(r.born)
		case "tags":
			return `{"cost-center":"4100","environment":"production","team":"` + r.team + `"}`
		case "external":
			return r.fill(r.kind.externalName, false)
		case "value":
			if changed {
				return r.kind.changed
			}
			return r.kind.declared
		}
		panic("no variable is called " + variable)
	})
}

// A stage is how far a provider has come with a new resource.
type stage int

const (
	named stage = iota + 1
	finalized
	pending
	creating
	accepted
	created
	found
	ready
)

// A state is a resource at one moment. Each kind has one setting that changes.
type state struct {
	*resource
	stage                            stage
	generation                       int
	declaredChanged, observedChanged bool
	paused, failing                  bool
	edited, polled, deleted          time.Time
}

type event struct {
	reason, uid string
	first       time.Time
	count       int
}

// An update is a line of the watch: a state, or else an Event about it.
type update struct {
	at     time.Time
	change string
	state  state
	event  *event
}

func second(t time.Time) string { return t.Format(time.RFC3339) }

func (u update) writeLine(w *bufio.Writer, version int) {
	object := u.state.object
	if u.event != nil {
		object = u.eventObject
	}
	fmt.Fprintf(w, `{"time":"%s","type":"%s","object":%s}`+"\n", u.at.Format(time.RFC3339Nano), u.change,
		object(version))
}

func (u update) eventObject(version int) string {
	s, e := u.state, u.event
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"v1","metadata":{"name":"%[1]s.%[2]x","namespace":"default",`+
		`"uid":"%[3]s","resourceVersion":"%[4]d","creationTimestamp":"%[5]s",`+
		`"managedFields":[{"manager":"provider","operation":"Update","apiVersion":"v1","time":"%[6]s",`+
		`"fieldsType":"FieldsV1","fieldsV1":{"f:count":{},"f:firstTimestamp":{},`+
		`"f:involvedObject":{},"f:lastTimestamp":{},"f:message":{},"f:reason":{},"f:reportingComponent":{},`+
		`"f:source":{"f:component":{}},"f:type":{}}}]},`+
		`"involvedObject":{"kind":"%[7]s","namespace":"%[8]s","name":"%[1]s","uid":"%[9]s","apiVersion":"%[10]s"},`+
		`"reason":"%[11]s","message":"The provider reports %[11]s",`+
		`"source":{"component":"managed/%[10]s, kind=%[12]s"},"firstTimestamp":"%[5]s","lastTimestamp":"%[6]s",`+
		`"count":%[13]d,"type":"Normal","eventTime":null,`+
		`"reportingComponent":"managed/%[10]s, kind=%[12]s","reportingInstance":""}`,
		s.name, e.first.UnixNano(), e.uid, version, second(e.first), second(u.at), s.kind.name, s.namespace(), s.uid,
		s.kind.apiVersion, e.reason, strings.ToLower(s.kind.name), e.count)
}

func (r *resource) namespace() string {
	if strings.Contains(r.kind.apiVersion, ".m.") {
		return r.team
	}
	return ""
}

func (s state) object(version int) string {
	var b strings.Builder
	add := func(when bool, format string, args ...any) {
		if when {
			fmt.Fprintf(&b, format, args...)
		}
	}
	k := s.kind
	group, _, _ := strings.Cut(k.apiVersion, "/")
	add(true, `{"apiVersion":"%s","kind":"%s",`+
		`"metadata":{"annotations":{"argocd.argoproj.io/tracking-id":"%s-infrastructure:%s/%[2]s:%[5]s/%[6]s"`,
		k.apiVersion, k.name, s.team, group, s.namespace(), s.name)
	add(s.stage >= pending, `,"crossplane.io/external-create-pending":"%s"`, second(s.born))
	add(s.stage >= creating, `,"crossplane.io/external-create-succeeded":"%s"`, second(s.born))
	add(s.stage >= found || s.stage >= named && k.externalName == "$name", `,"crossplane.io/external-name":"%s"`,
		s.fill("$external", false))
	add(s.paused, `,"crossplane.io/paused":"true"`)
	add(true, `},"creationTimestamp":"%s"`, second(s.born))
	add(!s.deleted.IsZero(), `,"deletionGracePeriodSeconds":0,"deletionTimestamp":"%s"`, second(s.deleted))
	add(s.stage >= finalized, `,"finalizers":["finalizer.managedresource.crossplane.io"]`)

	const entry = `{"apiVersion":"%s","fieldsType":"FieldsV1","fieldsV1":%s,"manager":"%s","operation":"Update",` +
		`%s"time":"%s"}`
	add(true, `,"generation":%d,"managedFields":[`+entry, s.generation, k.apiVersion, k.specFields, "argocd-controller",
		"", second(s.edited))
	add(s.stage >= named, ","+entry, k.apiVersion, providerFields, "provider", "", second(s.born))
	add(s.stage >= accepted, ","+entry, k.apiVersion, k.statusFields, "provider", `"subresource":"status",`,
		second(s.polled))
	add(true, `],"name":"%s"`, s.name)
	add(s.namespace() != "", `,"namespace":"%s"`, s.namespace())
	add(true, `,"resourceVersion":"%d","uid":"%s"},"spec":{"deletionPolicy":"Delete","forProvider":%s,`,
		version, s.uid, s.fill(k.spec, s.declaredChanged))
	add(s.stage >= named, `"initProvider":{},`)
	add(true, `"managementPolicies":["*"],"providerConfigRef":{"name":"default"}}`)
	if s.stage >= accepted {
		add(true, `,"status":{"atProvider":%s,"conditions":[%s]}`, s.atProvider(), s.conditions())
	}
	return b.String() + "}"
}

const providerFields = `{"f:metadata":{"f:annotations":{"f:crossplane.io/external-create-pending":{},` +
	`"f:crossplane.io/external-create-succeeded":{},` +
	`"f:crossplane.io/external-name":{}},"f:finalizers":{".":{},"v:\"finalizer.managedresource.crossplane.io\"":{}}},` +
	`"f:spec":{"f:initProvider":{}}}`

func (s state) atProvider() string {
	if s.stage < ready {
		return "{}"
	}
	return s.fill(s.kind.status, s.observedChanged)
}

func (s state) conditions() string {
	condition := func(name, status, reason string) string {
		return fmt.Sprintf(`{"lastTransitionTime":"%s","reason":"%s","status":"%s","type":"%s"}`,
			second(s.born), reason, status, name)
	}
	available, synced, async := condition("Ready", "True", "Available"), condition("Synced", "True",
		"ReconcileSuccess"), condition("LastAsyncOperation", "True", "Success")
	switch {
	case s.stage < ready:
		available = condition("Ready", "False", "Creating")
	case !s.deleted.IsZero():
		available = condition("Ready", "False", "Deleting")
	case s.paused:
		synced = condition("Synced", "False", "ReconcilePaused")
	case s.failing:
		synced, async = condition("Synced", "False", "ReconcileError"), condition("LastAsyncOperation", "False",
			"AsyncUpdateFailure")
	}
	if s.stage < created {
		return available + "," + synced
	}
	return available + "," + synced + "," + async
}

// ownedFields returns the managedFields of whoever wrote all of a document.
func ownedFields(document string) string {
	var tree map[string]any
	if err := json.Unmarshal([]byte(document), &tree); err != nil {
		panic(err)
	}
	var own func(value any) map[string]any
	own = func(value any) map[string]any {
		fields := map[string]any{}
		members, _ := value.(map[string]any)
		for name, member := range members {
			fields["."], fields["f:"+name] = struct{}{}, own(member)
		}
		return fields
	}
	fields := own(tree)
	delete(fields, ".")
	text, _ := json.Marshal(fields, json.Deterministic(true)) // Maps of maps always encode.
	return string(text)
}
