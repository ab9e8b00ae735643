// Package expect holds the few checks and helpers that all tests use.
package expect

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// OK ends the test at an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Must returns the value of a call that a test's set-up relies on.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Equal reports how a value differs from the wanted one.
func Equal[T any](t testing.TB, what string, want, got T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Alike is Equal for values in which nil and empty mean the same.
func Alike[T any](t testing.TB, what string, want, got T) {
	t.Helper()
	Equal(t, what, want, got, cmpopts.EquateEmpty())
}
