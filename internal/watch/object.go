// Package watch turns Kubernetes into evidence: the states of managed
// resources and their Events, from a live cluster or from a recording, and
// reports of when they were watched.
package watch

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An object is what is read of a Kubernetes object of any kind. The rest, such
// as a CRD's schema or a Secret's data in a file, is skipped while decoding.
type object struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	// Their shapes depend on the kind, so they are decoded once that is known.
	Spec   jsontext.Value `json:"spec"`
	Status jsontext.Value `json:"status"`

	eventFields
}

type metadata struct {
	Name            string            `json:"name"`
	Namespace       string            `json:"namespace"`
	UID             string            `json:"uid"`
	ResourceVersion string            `json:"resourceVersion"`
	Generation      int64             `json:"generation"`
	Created         timestamp         `json:"creationTimestamp"`
	Deleting        timestamp         `json:"deletionTimestamp"`
	Labels          map[string]string `json:"labels"`
	Annotations     map[string]string `json:"annotations"`
	Owners          []reference       `json:"ownerReferences"`
	ManagedFields   []managedFields   `json:"managedFields"`
}

type reference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	UID        string `json:"uid"`
	Controller bool   `json:"controller"`
}

func (o *object) group() string {
	group, _, _ := strings.Cut(o.APIVersion, "/")
	return group
}

// decodePart decodes a part of an object, which may be absent.
func decodePart(part jsontext.Value, into any) error {
	if len(part) == 0 {
		return nil
	}
	return plainly(json.Unmarshal(part, into, lenient()))
}

// plainly words a value of the wrong type without Go's names for types.
func plainly(err error) error {
	var wrong *json.SemanticError
	switch {
	case !errors.As(err, &wrong):
		return err
	case wrong.GoType == reflect.TypeFor[timestamp]() && wrong.Err != nil:
		return fmt.Errorf("%.200q: %w", wrong.JSONPointer, wrong.Err)
	}
	return fmt.Errorf("%.200q has a type of value that Kubernetes does not put there", wrong.JSONPointer)
}

// lenient reads JSON as the API server does.
func lenient() json.Options {
	return json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// A timestamp is a time in UTC, which is zero if it was null or empty.
type timestamp struct{ at time.Time }

// UnmarshalText takes RFC 3339, and the spellings of it that date(1) prints.
func (t *timestamp) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	// Nearly all are as Kubernetes writes them.
	if bytes.HasSuffix(text, []byte("Z")) && t.at.UnmarshalText(text) == nil {
		return nil
	}
	spelled := strings.Replace(strings.ToUpper(strings.TrimSpace(string(text))), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		// In UTC a time can leave the years that RFC 3339 can write.
		if at, err := time.Parse(layout, spelled); err == nil && at.UTC().Year() >= 0 && at.UTC().Year() <= 9999 {
			t.at = at.UTC()
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a time with a zone, such as 2026-01-31T09:30:00Z", text)
}

// endOfSecond returns the last instant that a time cut to seconds may stand for.
func endOfSecond(t time.Time) time.Time {
	return t.Truncate(time.Second).Add(time.Second - time.Millisecond)
}
