package expect

import (
	"flag"
	"strconv"
)

// MostlyWaiting lets n parallel tests run at once, however few processors there are. It is for
// the TestMain of a package whose tests wait for timers and servers. -parallel overrides it.
func MostlyWaiting(n int) {
	if err := flag.Set("test.parallel", strconv.Itoa(n)); err != nil {
		panic(err)
	}
}
