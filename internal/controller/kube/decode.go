package kube

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// MaxDepth is several times the nesting of the deepest kinds, WAF's rules.
const MaxDepth = 128

// DecodePart decodes a part of an object, which may be absent.
func DecodePart(part jsontext.Value, into any) error {
	if len(part) == 0 {
		return nil
	}
	return ExplainTypeError(json.Unmarshal(part, into, Lenient()))
}

// ExplainTypeError words a value of the wrong type without Go's names for types.
func ExplainTypeError(err error) error {
	var wrong *json.SemanticError
	switch {
	case !errors.As(err, &wrong):
		return err
	case wrong.GoType == reflect.TypeFor[Timestamp]() && wrong.Err != nil:
		return fmt.Errorf("%.200q: %w", wrong.JSONPointer, wrong.Err)
	}
	return fmt.Errorf("%.200q has a type of value that Kubernetes does not put there", wrong.JSONPointer)
}

// Lenient reads JSON as the API server does.
func Lenient() json.Options {
	return json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Canonical gives equal values equal text, and an empty object none.
func Canonical(v jsontext.Value) (drift.JSON, error) {
	if len(v) == 0 {
		return "", nil
	}
	if tooDeep(v) {
		return "", fmt.Errorf("nested more than %d levels deep", MaxDepth)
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
	if bytes.Count(v, []byte("{"))+bytes.Count(v, []byte("[")) <= MaxDepth {
		return false
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(v), Lenient())
	for tokens.StackDepth() <= MaxDepth {
		if _, err := tokens.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// OneLine makes a short line of an error that may quote a server or a file.
func OneLine(err error) string {
	return fmt.Sprintf("%.300s", strings.ToValidUTF8(strings.Join(strings.Fields(err.Error()), " "), "?"))
}
