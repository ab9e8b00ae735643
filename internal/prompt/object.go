package prompt

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	// Annotation is the one thing that a collector writes.
	Annotation = "crossplane.io/reconcile-requested-at"
	// OptOut keeps a resource from being prompted, with any value but "true".
	OptOut = "driftwindow.io/prompt-revert"

	annotationPaused = "crossplane.io/paused"
)

// An object is a managed resource as the API server has it now.
type object struct {
	*unstructured.Unstructured
	// plural names its kind in paths.
	plural string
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
	value := o.GetAnnotations()[Annotation]
	stamp, _, _ := strings.Cut(value, "/")
	at, err := time.Parse(time.RFC3339Nano, stamp)
	return at, err == nil && value == token(at, change)
}

// allows reports whether the management policies let the provider take an action.
func (o object) allows(action string) bool {
	policies, set, _ := unstructured.NestedStringSlice(o.Object, "spec", "managementPolicies")
	return !set || slices.Contains(policies, "*") || slices.Contains(policies, action)
}

// refusalReason returns why the object must be left alone, if it must.
func (o object) refusalReason() drift.PromptReason {
	optsOut := func(pairs map[string]string) bool {
		value, set := pairs[OptOut]
		return set && !strings.EqualFold(strings.TrimSpace(value), "true")
	}
	policies, set, _ := unstructured.NestedStringSlice(o.Object, "spec", "managementPolicies")
	switch {
	case o.GetDeletionTimestamp() != nil:
		return drift.PromptGone
	case optsOut(o.GetAnnotations()), optsOut(o.GetLabels()):
		return drift.PromptOptedOut
	case o.GetAnnotations()[annotationPaused] == "true", set && len(policies) == 0:
		return drift.PromptPaused
	case !o.allows("Update") && !o.allows("Create"):
		return drift.PromptObserveOnly
	}
	return ""
}

// unset returns those of some paths at which late initialization may write: it
// fills only what the spec leaves empty, and only if the policies allow it.
func (o object) unset(paths []string) []string {
	if !o.allows("LateInitialize") {
		return nil
	}
	spec, _, _ := unstructured.NestedFieldNoCopy(o.Object, "spec", "forProvider")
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

// statusOnly reports whether a version of a CRD has a path in atProvider and no
// room for it in forProvider. A path that it has in neither may stand for any field.
func statusOnly(crd *unstructured.Unstructured, version, path string) bool {
	name, _, _ := strings.Cut(path, ".")
	versions, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
	list, _ := versions.([]any)
	for _, entry := range list {
		if v, _ := entry.(map[string]any); v["name"] == version {
			has := func(part, block string) bool {
				_, found, _ := unstructured.NestedFieldNoCopy(v, "schema", "openAPIV3Schema", "properties", part,
					"properties", block, "properties", name)
				return found
			}
			return has("status", "atProvider") && !has("spec", "forProvider")
		}
	}
	return false
}
