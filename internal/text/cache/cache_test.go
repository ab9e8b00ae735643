package cache_test

import (
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/text/cache"
)

func TestWhatIsDerivedAgain(t *testing.T) {
	for name, tc := range map[string]struct {
		results     *cache.Map[string, string]
		texts, want string
	}{
		"nothing that fits":       {cache.Limited[string](4), "ab cd ab cd", "ab cd"},
		"all, once it is full":    {cache.Limited[string](4), "ab cd ef ef ab", "ab cd ef ab"},
		"only what could not fit": {cache.Limited[string](4), "ab large ab large", "ab large large"},
		"all, without a map":      {nil, "ab ab", "ab ab"},
	} {
		var derived []string
		for text := range strings.FieldsSeq(tc.texts) {
			got := cache.GetText(tc.results, []byte(text), func(given []byte) string {
				derived = append(derived, string(given))
				clear(given)
				return strings.ToUpper(text)
			})
			if got != strings.ToUpper(text) {
				t.Errorf("%s: %q gave %q", name, text, got)
			}
		}
		if got := strings.Join(derived, " "); got != tc.want {
			t.Errorf("%s: derived %q, want %q", name, got, tc.want)
		}
	}
}

func TestGetComputesEachKeyOnce(t *testing.T) {
	for want, results := range map[int]*cache.Map[int, int]{2: {}, 4: nil} {
		calls := 0
		for _, key := range []int{1, 2, 1, 2} {
			got := results.Get(key, func(key int) int {
				calls++
				return -key
			})
			if got != -key {
				t.Errorf("%d gave %d", key, got)
			}
		}
		if calls != want {
			t.Errorf("computed %d results, want %d", calls, want)
		}
	}
}
