package trino

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestStruct(t *testing.T) {
	type members = map[string]any
	for text, want := range map[string]any{
		"{}":                         members{},
		"{a=, b=null}":               members{"a": "", "b": nil},
		"{name=Ops, EU, id=a=b,c}":   members{"name": "Ops, EU", "id": "a=b,c"},
		"{a={path=/x}/y}, b=[1, 2]}": members{"a": members{"path": "/x}/y"}, "b": []any{"1", "2"}},
		"[{a=1}, {a=2}]":             []any{members{"a": "1"}, members{"a": "2"}},
	} {
		if got, ok := Struct(text); !ok || !cmp.Equal(got, want) {
			t.Errorf("%s: got %v, %t", text, got, ok)
		}
	}
	for _, text := range []string{"", "text", "{a=1", "{a={b=1}", "{a}", "[{a=1}x]", strings.Repeat("[", 1<<20)} {
		if got, ok := Struct(text); ok {
			t.Errorf("%.20s: got %v", text, got)
		}
	}
}

func TestMap(t *testing.T) {
	for text, want := range map[string]map[string]string{
		"{}":                           {},
		"{acl=, x-amz-acl=private}":    {"acl": "", "x-amz-acl": "private"},
		`{a={"b":"c, d=e"}, f=[g, h]}`: {"a": `{"b":"c, d=e"}`, "f": "[g, h]"},
		"{id=1, note=see, id=2}":       {"id": "1", "note": "see, id=2"},
		"{id=1":                        nil,
		`{"id":1}`:                     nil,
	} {
		if got, ok := Map(text); ok != (want != nil) || !cmp.Equal(got, want) {
			t.Errorf("%s: got %v, %t", text, got, ok)
		}
	}
}
