package prompt

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftwindow/driftwindow/internal/controller"
	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// OptOut keeps a resource from being prompted, with any value but "true".
const OptOut = "driftwindow.io/prompt-revert"

// An object is a managed resource as the API server has it now, and as its controller reads it.
type object struct {
	kube.Metadata
	controller.Resource
	kind   kube.Collection
	status controller.Status
	// annotation is the one thing that a collector writes.
	annotation string
}

// token returns the annotation's value for a prompt. Since it names the change,
// the object itself remembers what it was prompted for.
func token(at time.Time, change string) string {
	digest := sha256.Sum256([]byte(change))
	return fmt.Sprintf("%s/%x", drift.Instant(at).Format(time.RFC3339Nano), digest[:8])
}

// prompted returns when the object was last prompted, by anyone who wrote a
// time, and reports whether that was for the given change.
func (o object) prompted(change string) (at time.Time, forChange bool) {
	value := o.Annotations[o.annotation]
	stamp, _, _ := strings.Cut(value, "/")
	at, err := time.Parse(time.RFC3339Nano, stamp)
	return at, err == nil && value == token(at, change)
}

// refusalReason returns why the object must be left alone, if it must.
func (o object) refusalReason() drift.PromptReason {
	optsOut := func(pairs map[string]string) bool {
		value, set := pairs[OptOut]
		return set && !strings.EqualFold(strings.TrimSpace(value), "true")
	}
	switch {
	case !o.Deleting.At.IsZero():
		return drift.PromptGone
	case optsOut(o.Annotations), optsOut(o.Labels):
		return drift.PromptOptedOut
	case o.Observation.Paused:
		return drift.PromptPaused
	case !o.status.Updates && !o.status.Creates:
		return drift.PromptObserveOnly
	}
	return ""
}

// unset returns those of some paths at which late initialization may write: it
// fills only what the spec leaves empty, and only if the policies allow it.
func (o object) unset(paths []string) []string {
	if !o.status.LateInitializes {
		return nil
	}
	var spec any
	_ = kube.DecodePart(o.Declared.Text, &spec) // what cannot be read counts as unset
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return holds(spec, path) })
}

func holds(value any, path string) bool {
	for name := range strings.SplitSeq(path, ".") {
		// Older versions of a kind make a list of each single block.
		if list, ok := value.([]any); ok && len(list) == 1 {
			value = list[0]
		}
		block, _ := value.(map[string]any)
		value = block[name]
	}
	switch v := value.(type) {
	case map[string]any:
		return len(v) > 0
	case []any:
		return len(v) > 0
	}
	return value != nil && value != ""
}

// statusOnly reports whether the object's CRD has a path among the observed fields and no
// room for it among the declared. A path that it has in neither may stand for any field.
func (o object) statusOnly(crd *unstructured.Unstructured, path string) bool {
	name, _, _ := strings.Cut(path, ".")
	versions, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
	list, _ := versions.([]any)
	for _, entry := range list {
		if v, _ := entry.(map[string]any); v["name"] == o.kind.Version {
			return hasField(v, o.Observed.Path+"."+name) && !hasField(v, o.Declared.Path+"."+name)
		}
	}
	return false
}

// hasField reports whether the schema of a CRD's version has a path.
func hasField(version map[string]any, path string) bool {
	inSchema := []string{"schema", "openAPIV3Schema"}
	for name := range strings.SplitSeq(path, ".") {
		inSchema = append(inSchema, "properties", name)
	}
	_, found, _ := unstructured.NestedFieldNoCopy(version, inSchema...)
	return found
}
