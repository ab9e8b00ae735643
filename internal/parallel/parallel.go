// Package parallel runs a loop on all processors, and lets a goroutine wait between its turns.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls work with every index below n, in no order.
func Each(n int, work func(i int)) {
	var next atomic.Int64
	loop := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			work(i)
		}
	}
	var helpers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(loop)
	}
	loop()
	helpers.Wait()
}

// Map converts every value. If any fails, it returns the error of the first such
// value, with the results of those before it.
func Map[From, To any](values []From, convert func(From) (To, error)) ([]To, error) {
	results, errs := make([]To, len(values)), make([]error, len(values))
	Each(len(values), func(i int) { results[i], errs[i] = convert(values[i]) })
	for i, err := range errs {
		if err != nil {
			return results[:i], err
		}
	}
	return results, nil
}
