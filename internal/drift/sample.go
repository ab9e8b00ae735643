package drift

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits of a sample. That of a seed is in characters.
const (
	MaxSample = 10_000
	maxSeed   = 200
)

// CheckSample refuses a sample that could not be drawn again. No size and no seed is no sample.
func CheckSample(size int, seed string) error {
	switch {
	case size == 0 && seed == "":
		return nil
	case size < 1 || size > MaxSample:
		return fmt.Errorf("a sample needs a size from 1 to %d", MaxSample)
	case seed == "":
		return errors.New("a sample needs a seed: any text, best one that the auditor chooses")
	case !utf8.ValidString(seed) || strings.ContainsFunc(seed, unicode.IsControl):
		return errors.New("the seed must be one line of UTF-8 text")
	case utf8.RuneCountInString(seed) > maxSeed:
		return fmt.Errorf("the seed has more than %d characters", maxSeed)
	case seed != strings.TrimSpace(seed):
		return errors.New("the seed begins or ends with a space, which nobody would see: leave it out")
	}
	return nil
}

// Sample returns the incidents for which SHA-256 of the seed, a colon and the ID is lowest,
// in their given order. The query matching.sql draws the same.
func Sample(incidents []Incident, size int, seed string) []Incident {
	if size >= len(incidents) {
		return incidents
	}
	rank := func(in Incident) string {
		sum := sha256.Sum256([]byte(seed + ":" + in.ID))
		return string(sum[:])
	}
	ranks := make([]string, len(incidents))
	for i, in := range incidents {
		ranks[i] = rank(in)
	}
	slices.Sort(ranks)
	return slices.DeleteFunc(slices.Clone(incidents), func(in Incident) bool { return rank(in) >= ranks[size] })
}
