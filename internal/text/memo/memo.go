// Package memo spares work on texts that come again.
package memo

import "sync"

// A Memo holds what was made of texts, which must not be changed. It is safe for
// concurrent use, and a nil one holds nothing.
type Memo[T any] struct {
	limit int

	mu    sync.Mutex
	made  map[string]T
	bytes int
}

// New returns a memo that starts over once it holds so many bytes of text.
func New[T any](limit int) *Memo[T] { return &Memo[T]{limit: limit, made: map[string]T{}} }

// Of returns what derive makes of a text, and calls it only if m does not know.
func Of[T any, Text ~string | ~[]byte](m *Memo[T], text Text, derive func(Text) T) T {
	if m == nil || len(text) > m.limit {
		return derive(text)
	}
	m.mu.Lock()
	value, ok := m.made[string(text)]
	m.mu.Unlock()
	if ok {
		return value
	}
	key := string(text) // derive may rewrite the bytes
	value = derive(text)

	m.mu.Lock()
	defer m.mu.Unlock()
	m.bytes += len(key)
	if m.bytes > m.limit {
		m.made, m.bytes = map[string]T{}, len(key)
	}
	m.made[key] = value
	return value
}
