// Package leaktest fails the tests of a package that leave goroutines running.
package leaktest

import (
	"go.uber.org/goleak"
)

// Main runs a package's tests, as its TestMain, and then looks for goroutines that are left.
func Main(m goleak.TestingM) {
	goleak.VerifyTestMain(m,
		// An HTTP client keeps idle connections for a while, by design.
		goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
		goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"),
	)
}

// Func is a run of tests with a set-up and a clean-up of its own. It returns the exit code.
type Func func() int

// Run calls f.
func (f Func) Run() int { return f() }
