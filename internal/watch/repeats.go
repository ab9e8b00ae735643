package watch

import (
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/redact"
)

// memoBytes is how much text a memo holds before it starts over.
const memoBytes = 64 << 20

// repeats spares work on the parts of a resource that an update has left alone,
// which are most. The zero value remembers nothing, since a live watch has more
// time than memory.
type repeats struct {
	canonicals, redactions *memo[drift.JSON]
	writers                *memo[drift.Writer]
}

func newRepeats() repeats {
	return repeats{&memo[drift.JSON]{}, &memo[drift.JSON]{}, &memo[drift.Writer]{}}
}

func (r repeats) canonical(v jsontext.Value) (drift.JSON, error) {
	return r.canonicals.of(string(v), func() (drift.JSON, error) { return canonical(v) })
}

func (r repeats) redact(j drift.JSON) drift.JSON {
	clean, _ := r.redactions.of(string(j), func() (drift.JSON, error) { return redact.JSON(j), nil })
	return clean
}

func (r repeats) writer(m managedFields) drift.Writer {
	w, _ := r.writers.of(string(m.Fields), func() (drift.Writer, error) { return m.writer(), nil })
	w.Manager, w.Time = m.Manager, m.Time.at
	return w
}

// A memo holds what was made of texts, which must not be changed. It is safe
// for concurrent use, and a nil one holds nothing.
type memo[T any] struct {
	mu    sync.Mutex
	made  map[string]T
	bytes int
}

func (m *memo[T]) of(text string, derive func() (T, error)) (T, error) {
	if m == nil {
		return derive()
	}
	m.mu.Lock()
	value, ok := m.made[text]
	m.mu.Unlock()
	if ok {
		return value, nil
	}
	value, err := derive()
	if err != nil {
		return value, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.bytes += len(text); m.made == nil || m.bytes > memoBytes {
		m.made, m.bytes = map[string]T{}, len(text)
	}
	m.made[text] = value
	return value, nil
}
