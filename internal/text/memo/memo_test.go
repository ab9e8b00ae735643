package memo_test

import (
	"strings"
	"testing"

	"github.com/driftwindow/driftwindow/internal/text/memo"
)

func TestWhatIsDerivedAgain(t *testing.T) {
	for name, tc := range map[string]struct {
		memo        *memo.Memo[string]
		texts, want string
	}{
		"nothing that fits":       {memo.New[string](4), "ab cd ab cd", "ab cd"},
		"all, once it is full":    {memo.New[string](4), "ab cd ef ef ab", "ab cd ef ab"},
		"only what could not fit": {memo.New[string](4), "ab large ab large", "ab large large"},
		"all, without a memo":     {nil, "ab ab", "ab ab"},
	} {
		var derived []string
		for text := range strings.FieldsSeq(tc.texts) {
			got := memo.Of(tc.memo, []byte(text), func(given []byte) string {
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
