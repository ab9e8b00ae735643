package cli

import (
	"sync"
	"time"
)

// A quick command prints no progress, and a long one does not fill the screen.
const (
	firstProgress = time.Second
	progressEvery = 5 * time.Second
)

// WithProgress does some work, and calls show now and then until it is done.
func WithProgress(show, work func()) {
	done := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		for wait := firstProgress; ; wait = progressEvery {
			select {
			case <-done:
				return
			case <-time.After(wait):
				show()
			}
		}
	})
	defer showing.Wait()
	defer close(done)
	work()
}
