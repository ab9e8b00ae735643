package trail

// A memo remembers what was made of the latest texts, since a session repeats
// much of itself in every record.
type memo[T any] map[string]T

func (m *memo[T]) of(text []byte, derive func([]byte) T) T {
	const most, longest = 256, 4 << 10
	value, ok := (*m)[string(text)]
	if ok {
		return value
	}
	if value = derive(text); len(text) > longest {
		return value
	}
	if *m == nil || len(*m) == most {
		*m = memo[T]{}
	}
	(*m)[string(text)] = value
	return value
}
