package catalog

import (
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog/document"
)

// ListOf returns the value of a list whose order and repeats do not matter.
func ListOf(values []Value) Value {
	values = slices.Clone(values)
	slices.Sort(values)
	return listOf(slices.Compact(values))
}

// Elements returns the values in a list. Any other value that is there is a list of one.
func (v Value) Elements() (values []Value) {
	switch {
	case v == Absent, v == Unknown:
		return nil
	case !strings.HasPrefix(string(v), "["):
		return []Value{v}
	}
	for _, item := range document.Parse(v.JSON()).Items {
		values = append(values, ValueOf(item))
	}
	return values
}
