package drift

import (
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// A Filter selects incidents. Its zero value selects all that are not withdrawn.
// The tags name, limit and document its query parameters, for the API, the pages and the client alike.
type Filter struct {
	// ControlPlanes are those that the caller may see. Nil is all, and empty is none.
	ControlPlanes []string
	// IDs are present ones, not former.
	IDs []string

	From         time.Time     `query:"from" doc:"Leave out what ended before this."`
	To           time.Time     `query:"to" doc:"Leave out what began after this."`
	ControlPlane string        `query:"controlPlane" maxLength:"1024"`
	Labels       []string      `query:"label" maxItems:"32" doc:"Labels of the control plane that must all match, as KEY=VALUE separated by commas."`
	Owner        string        `query:"owner" maxLength:"1024" doc:"The owner's name, such as argocd:billing."`
	Account      string        `query:"account" maxLength:"1024"`
	Kind         string        `query:"kind" maxLength:"1024" doc:"In any letter case."`
	Name         string        `query:"name" maxLength:"2048" doc:"The resource's name in Kubernetes or in its cloud."`
	Resource     ResourceID    `query:"resource" maxLength:"1024" doc:"One resource, as its control plane, a slash and its UID."`
	Actor        string        `query:"actor" maxLength:"2048" doc:"The name, in any letter case, or the ARN behind any of the changes."`
	Outcomes     []Outcome     `query:"outcome" maxItems:"32" enum:"reverted,undone,adopted,removed,absorbed,paused,revert_failing,unenforced,pending" doc:"Separated by commas."`
	Severities   []Severity    `query:"severity" maxItems:"32" enum:"info,low,medium,high,critical" doc:"Separated by commas."`
	Control      string        `query:"control" maxLength:"256" doc:"As in soc2:CC8.1, or a framework alone."`
	Reviews      []ReviewState `query:"review" maxItems:"32" enum:"unreviewed,reopened,authorized,unauthorized,false_positive,needs_follow_up" doc:"Separated by commas."`
	Search       string        `query:"q" maxLength:"512" doc:"Words that must all occur among the IDs, names, actors, calls, fields and rule."`
	Open         bool          `query:"open" doc:"Only windows that have not ended."`
	Overdue      bool          `query:"overdue" doc:"Only windows that lasted longer than the policy allows."`
	Withdrawn    bool          `query:"withdrawn" doc:"Also the incidents that later evidence disproved."`
}

// Period returns the span that a window must overlap. A zero end is no bound.
func (f Filter) Period() Span { return Span{From: f.From, Until: f.To} }

// Query returns the parameters that are set, as the API takes them.
func (f Filter) Query() url.Values {
	query := url.Values{}
	for field, value := range reflect.ValueOf(f).Fields() {
		name := field.Tag.Get("query")
		if name == "" || value.IsZero() {
			continue
		}
		if text := formatParameter(value); text != "" {
			query.Set(name, text)
		}
	}
	return query
}

func formatParameter(value reflect.Value) string {
	if t, ok := reflect.TypeAssert[time.Time](value); ok {
		return t.UTC().Format(time.RFC3339Nano)
	}
	if value.Kind() != reflect.Slice {
		return fmt.Sprint(value)
	}
	var items []string
	for _, item := range value.Seq2() {
		items = append(items, item.String())
	}
	return strings.Join(items, ",")
}

// ParseFilter is the reverse of Query. It ignores other parameters, and does not check the tags' limits.
func ParseFilter(query url.Values) (f Filter, _ error) {
	for field, value := range reflect.ValueOf(&f).Elem().Fields() {
		name := field.Tag.Get("query")
		if name == "" || query.Get(name) == "" {
			continue
		}
		if err := parseParameter(value, query.Get(name)); err != nil {
			return f, fmt.Errorf("%s: %w", name, err)
		}
	}
	return f, nil
}

func parseParameter(into reflect.Value, text string) error {
	switch into.Kind() {
	case reflect.String:
		into.SetString(text)
	case reflect.Slice:
		for item := range strings.SplitSeq(text, ",") {
			into.Set(reflect.Append(into, reflect.ValueOf(item).Convert(into.Type().Elem())))
		}
	case reflect.Bool:
		set, err := strconv.ParseBool(text)
		into.SetBool(set)
		return err
	default:
		t, err := time.Parse(time.RFC3339Nano, text)
		into.Set(reflect.ValueOf(t))
		return err
	}
	return nil
}

// Strings returns constants as plain strings. The result is never nil.
func Strings[T ~string](values []T) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}
