package drift

// JSON is the text of a JSON value whose shape belongs to AWS or to a provider.
// As a string it is immutable, comparable and small. Empty means no value.
type JSON string

// Redacted stands in for every secret. It is a constant, since a digest of a
// guessable secret would give the secret away.
const Redacted = "[redacted]"

// MarshalJSON writes the value itself, not a string that holds it.
func (j JSON) MarshalJSON() ([]byte, error) {
	if j == "" {
		return []byte("null"), nil
	}
	return []byte(j), nil
}

// UnmarshalJSON keeps the value's text. Null is no value.
func (j *JSON) UnmarshalJSON(text []byte) error {
	*j = JSON(text)
	if *j == "null" {
		*j = ""
	}
	return nil
}
