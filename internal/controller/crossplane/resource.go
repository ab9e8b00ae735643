package crossplane

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/controller"
	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/drift"
)

const (
	annotationExternalName = "crossplane.io/external-name"
	annotationPaused       = "crossplane.io/paused"
	annotationPoll         = "crossplane.io/poll-interval"
	annotationCreate       = "crossplane.io/external-create-"
)

type resourceSpec struct {
	ForProvider    jsontext.Value `json:"forProvider"`
	InitProvider   jsontext.Value `json:"initProvider"`
	Policies       []string       `json:"managementPolicies"`
	DeletionPolicy string         `json:"deletionPolicy"`
	Config         kube.Reference `json:"providerConfigRef"`
}

type resourceStatus struct {
	AtProvider jsontext.Value   `json:"atProvider"`
	Conditions []kube.Condition `json:"conditions"`
}

// ReadResource keeps of a managed resource what bears on drift.
func (Adapter) ReadResource(o *kube.Object) (controller.Resource, error) {
	var (
		spec   resourceSpec
		status resourceStatus
	)
	if err := kube.DecodePart(o.Spec, &spec); err != nil {
		return controller.Resource{}, fmt.Errorf("spec: %w", err)
	}
	if err := kube.DecodePart(o.Status, &status); err != nil {
		return controller.Resource{}, fmt.Errorf("status: %w", err)
	}
	annotations := o.Metadata.Annotations
	creates := createTimes(annotations)
	allowsNothing := spec.Policies != nil && len(spec.Policies) == 0
	seen := drift.Observation{
		ExternalName:   annotations[annotationExternalName],
		ProviderConfig: strings.TrimPrefix(spec.Config.Kind+"/"+spec.Config.Name, "/"),
		Orphan:         spec.DeletionPolicy == "Orphan",
		Paused:         annotations[annotationPaused] == "true" || allowsNothing,
		CreateAttempt:  slices.MaxFunc(creates, time.Time.Compare),
	}
	if len(spec.Policies) > 0 {
		seen.Policies = spec.Policies
	}
	// Crossplane ignores an interval that is not a positive duration.
	if poll, err := time.ParseDuration(annotations[annotationPoll]); err == nil && poll > 0 {
		seen.PollSeconds = poll.Seconds()
	}
	for _, c := range status.Conditions {
		applyCondition(c, &seen)
	}
	return controller.Resource{
		Observation: seen,
		Declared:    controller.Value{Path: "spec.forProvider", Text: spec.ForProvider},
		Initial:     controller.Value{Path: "spec.initProvider", Text: spec.InitProvider},
		Observed:    controller.Value{Path: "status.atProvider", Text: status.AtProvider},
		CreateTimes: creates,
	}, nil
}

// createTimes returns the times of the external-create annotations.
func createTimes(annotations map[string]string) []time.Time {
	times := make([]time.Time, 3)
	for i, name := range [...]string{
		annotationCreate + "pending", annotationCreate + "succeeded", annotationCreate + "failed",
	} {
		var t kube.Timestamp
		// Crossplane, too, takes a malformed time for none.
		if err := t.UnmarshalText([]byte(annotations[name])); err == nil {
			times[i] = t.At
		}
	}
	return times
}

// refusedAsExisting reports whether a condition says that a creation failed because
// the resource is there. Each service of each cloud has its own words for that.
func refusedAsExisting(c kube.Condition) bool {
	if c.Status != "False" {
		return false
	}
	message := strings.NewReplacer(" ", "", "_", "").Replace(strings.ToLower(c.Reason + c.Message))
	says := func(words string) bool { return strings.Contains(message, words) }
	return says("creat") && slices.ContainsFunc([]string{
		"alreadyexist", "alreadyown", "alreadyinuse", "alreadyassociated", "existsexception", "nameexists",
		"duplicate", "resourceinuse",
	}, says)
}

func applyCondition(c kube.Condition, o *drift.Observation) {
	reduced := drift.Condition{Status: c.Status, Reason: c.Reason, Since: c.Since.At}
	o.AlreadyExists = o.AlreadyExists || refusedAsExisting(c)
	switch c.Type {
	case "Ready":
		o.Ready = reduced
	case "LastAsyncOperation":
		o.Async = reduced
	case "Synced":
		o.Synced = reduced
		o.Missing = !reduced.True() && strings.Contains(c.Message, "external resource does not exist")
	}
}
