package redact_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/text/redact"
)

// At an ordinary place only its shape gives a key away, and a few spell what could be a name.
func TestGeneratedKeysAreFoundByTheirShape(t *testing.T) {
	const (
		small   = "abcdefghijklmnopqrstuvwxyz"
		letters = small + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
		digits  = "0123456789"
		samples = 2000
		allowed = samples / 200
	)
	dice := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{digits + "abcdef", small + digits, letters, letters + digits + "-_"} {
		for _, length := range []int{22, 32, 43} {
			missed := 0
			for range samples {
				key := make([]byte, length)
				for i := range key {
					key[i] = alphabet[dice.IntN(len(alphabet))]
				}
				if strings.Contains(redact.Text("https://example.com/in/"+string(key)), string(key)) {
					missed++
				}
			}
			if missed > allowed {
				t.Errorf("%d of %d keys of %d characters from %s were kept", missed, samples, length, alphabet)
			}
		}
	}
}
