// Package cache keeps the results of pure functions.
package cache

// A Map holds results by their arguments. They are shared, and must not be changed.
// A nil Map stores nothing, and so is safe for concurrent use.
type Map[K comparable, V any] map[K]V

// Get returns the result for a key, which it computes unless it is stored.
func (m Map[K, V]) Get(key K, compute func(K) V) V {
	value, ok := m[key]
	if ok {
		return value
	}
	value = compute(key)
	if m != nil {
		m[key] = value
	}
	return value
}
