package expect

import (
	"bytes"
	"sync"
)

// A Transcript is output that a test reads while it is being written.
type Transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

// Write adds to it.
func (w *Transcript) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(p)
}

// String returns all of it.
func (w *Transcript) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}

// Reset empties it.
func (w *Transcript) Reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text.Reset()
}
