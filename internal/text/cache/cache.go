// Package cache keeps the results of pure functions.
package cache

import "sync"

// A Map holds results by their arguments. They are shared, and must not be changed.
// It is safe for concurrent use. The zero Map has no limit, and a nil one stores nothing.
type Map[K comparable, V any] struct {
	limit int

	mu     sync.Mutex
	values map[K]V
	bytes  int
}

// Limited returns a Map for GetText that is emptied whenever its keys pass so many bytes.
func Limited[V any](bytes int) *Map[string, V] { return &Map[string, V]{limit: bytes} }

// Get returns the result for a key, which it computes unless it is stored.
func (m *Map[K, V]) Get(key K, compute func(K) V) V {
	if m == nil {
		return compute(key)
	}
	m.mu.Lock()
	value, ok := m.values[key]
	m.mu.Unlock()
	if !ok {
		value = compute(key)
		m.put(key, value, 0)
	}
	return value
}

// GetText is Get for a Limited map. It copies the text only to store it.
func GetText[V any, Text ~string | ~[]byte](m *Map[string, V], text Text, compute func(Text) V) V {
	if m == nil || len(text) > m.limit {
		return compute(text)
	}
	m.mu.Lock()
	value, ok := m.values[string(text)]
	m.mu.Unlock()
	if !ok {
		key := string(text) // compute may rewrite the bytes
		value = compute(text)
		m.put(key, value, len(key))
	}
	return value
}

func (m *Map[K, V]) put(key K, value V, bytes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.bytes += bytes
	if m.values == nil || m.bytes > m.limit {
		m.values, m.bytes = map[K]V{}, bytes
	}
	m.values[key] = value
}
