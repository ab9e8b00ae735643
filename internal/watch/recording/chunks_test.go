package recording

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestChunks(t *testing.T) {
	const count = 3*batchSize + 7
	var file strings.Builder
	var names []string
	for i := range count {
		names = append(names, fmt.Sprint(i))
		fmt.Fprintf(&file, `{"kind":"A","metadata":{"name":"%d"}}`, i)
	}
	file.WriteString(`{"kind":`)

	refused := errors.New("refused")
	for _, tc := range []struct {
		name            string
		refuseAt, taken int
		want            error
	}{
		{"all that precedes a fault is taken in order", -1, count, io.ErrUnexpectedEOF},
		{"nothing is taken after a refusal", batchSize, 2 * batchSize, refused},
		{"the refusal of the last but one is not lost", 2 * batchSize, 3 * batchSize, refused},
		{"the refusal of the last comes before the fault", 3 * batchSize, count, refused},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var got []string
			err := readChunks(entriesOf(strings.NewReader(file.String())), func(chunk []entry) error {
				first := len(got)
				for _, e := range chunk {
					got = append(got, e.Object.Metadata.Name)
				}
				if first == tc.refuseAt {
					return refused
				}
				return nil
			})
			if !errors.Is(err, tc.want) {
				t.Errorf("got %v, want %v", err, tc.want)
			}
			check(t, names[:tc.taken], got)
		})
	}
}
