package watch

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

const (
	annotationExternalName = "crossplane.io/external-name"
	annotationPaused       = "crossplane.io/paused"
	annotationPoll         = "crossplane.io/poll-interval"
	annotationCreate       = "crossplane.io/external-create-"

	// maxDepth is several times the nesting of the deepest kinds, WAF's rules.
	maxDepth = 128
)

type resourceSpec struct {
	ForProvider    drift.JSON `json:"forProvider"`
	InitProvider   drift.JSON `json:"initProvider"`
	Policies       []string   `json:"managementPolicies"`
	DeletionPolicy string     `json:"deletionPolicy"`
	Config         reference  `json:"providerConfigRef"`
}

// specOf decodes a spec, and makes its parameters canonical.
func specOf(text jsontext.Value) (spec resourceSpec, err error) {
	if err := decodePart(text, &spec); err != nil {
		return spec, fmt.Errorf("spec: %w", err)
	}
	spec.ForProvider, err = canonical(jsontext.Value(spec.ForProvider))
	if err != nil {
		return spec, fmt.Errorf("spec.forProvider: %w", err)
	}
	spec.InitProvider, err = canonical(jsontext.Value(spec.InitProvider))
	if err != nil {
		return spec, fmt.Errorf("spec.initProvider: %w", err)
	}
	return spec, nil
}

type resourceStatus struct {
	AtProvider jsontext.Value `json:"atProvider"`
	Conditions []condition    `json:"conditions"`
}

type condition struct {
	Type    string    `json:"type"`
	Status  string    `json:"status"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Since   timestamp `json:"lastTransitionTime"`
}

// A state is a managed resource on its way to becoming an Observation. Most
// updates do not matter, so the costly steps wait until one is known to.
type state struct {
	draft       drift.Observation // not yet redacted, and without Writers
	writers     []managedFields
	known       repeats
	fingerprint fingerprint
}

// reduce keeps of a managed resource what bears on drift.
func reduce(o *object, controlPlane string, accounts *accounts, known repeats) (state, error) {
	spec, err := recall(known.specs, o.Spec, specOf)
	if err != nil {
		return state{}, err
	}
	var status resourceStatus
	if err := decodePart(o.Status, &status); err != nil {
		return state{}, fmt.Errorf("status: %w", err)
	}
	meta := &o.Metadata
	creates := meta.createTimes()
	draft := drift.Observation{
		Resource: drift.Resource{
			ControlPlane: controlPlane, APIVersion: o.APIVersion, Kind: o.Kind,
			Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID,
		},
		Version:        parseVersion(meta.ResourceVersion),
		Generation:     meta.Generation,
		Created:        meta.Created.at,
		Deleting:       meta.Deleting.at,
		ExternalName:   meta.Annotations[annotationExternalName],
		ProviderConfig: strings.TrimPrefix(spec.Config.Kind+"/"+spec.Config.Name, "/"),
		ForProvider:    spec.ForProvider,
		InitProvider:   spec.InitProvider,
		Orphan:         spec.DeletionPolicy == "Orphan",
		Paused:         meta.Annotations[annotationPaused] == "true" || spec.Policies != nil && len(spec.Policies) == 0,
		CreateAttempt:  slices.MaxFunc(creates[:], time.Time.Compare),
		Markers:        meta.markers(),
		Controller:     meta.controller(),
	}
	draft.Account = accounts.of(draft.ConfigKey())
	if len(spec.Policies) > 0 {
		draft.Policies = spec.Policies
	}
	// Crossplane ignores an interval that is not a positive duration.
	if poll, err := time.ParseDuration(meta.Annotations[annotationPoll]); err == nil && poll > 0 {
		draft.PollSeconds = poll.Seconds()
	}
	for _, c := range status.Conditions {
		c.applyTo(&draft)
	}
	draft.AtProvider, err = recall(known.canonicals, status.AtProvider, canonical)
	if err != nil {
		return state{}, fmt.Errorf("status.atProvider: %w", err)
	}
	return state{
		draft: draft, writers: meta.ManagedFields, known: known, fingerprint: fingerprintOf(&draft, creates),
	}, nil
}

// observation finishes the state for publishing.
func (s state) observation() drift.Observation {
	o := s.draft
	o.ForProvider = s.known.redact(o.ForProvider)
	o.InitProvider = s.known.redact(o.InitProvider)
	o.AtProvider = s.known.redact(o.AtProvider)
	o.ExternalName = redact.Text(o.ExternalName)
	for _, entry := range s.writers {
		if w := s.known.writer(entry); w.Status || len(w.Fields) > 0 {
			o.Writers = append(o.Writers, w)
		}
	}
	return o
}

func (c condition) applyTo(o *drift.Observation) {
	reduced := drift.Condition{Status: c.Status, Reason: c.Reason, Since: c.Since.at}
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

// canonical gives equal values equal text, and an empty object none.
func canonical(v jsontext.Value) (drift.JSON, error) {
	if len(v) == 0 {
		return "", nil
	}
	if tooDeep(v) {
		return "", fmt.Errorf("nested more than %d levels deep", maxDepth)
	}
	// Integers stay as they are, since the canonical form would round large ones.
	if err := v.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.AllowInvalidUTF8(true)); err != nil {
		return "", err
	}
	if text := drift.JSON(v); text != "{}" && text != "null" {
		return text, nil
	}
	return "", nil
}

func tooDeep(v jsontext.Value) bool {
	if bytes.Count(v, []byte("{"))+bytes.Count(v, []byte("[")) <= maxDepth {
		return false
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(v), lenient())
	for tokens.StackDepth() <= maxDepth {
		if _, err := tokens.ReadToken(); err != nil {
			return false
		}
	}
	return true
}
