package watch

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/memo"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

// memoBytes is how much text each memo holds before it starts over.
const memoBytes = 32 << 20

// repeats spares work on the parts of a resource that an update has left alone,
// which are most. The zero value remembers nothing, since a live watch has more
// time than memory.
type repeats struct {
	shapes     *memo.Memo[specShape]
	specs      *memo.Memo[result[resourceSpec]]
	canonicals *memo.Memo[result[drift.JSON]]
	redactions *memo.Memo[drift.JSON]
	writers    *memo.Memo[drift.Writer]
}

type result[T any] struct {
	value T
	err   error
}

func newRepeats() repeats {
	return repeats{
		shapes:     memo.New[specShape](memoBytes),
		specs:      memo.New[result[resourceSpec]](memoBytes),
		canonicals: memo.New[result[drift.JSON]](memoBytes),
		redactions: memo.New[drift.JSON](memoBytes),
		writers:    memo.New[drift.Writer](memoBytes),
	}
}

// recall is memo.Of for work that can fail.
func recall[T any](m *memo.Memo[result[T]], text jsontext.Value, derive func(jsontext.Value) (T, error)) (T, error) {
	r := memo.Of(m, text, func(text jsontext.Value) (r result[T]) {
		r.value, r.err = derive(text)
		return r
	})
	return r.value, r.err
}

func (r repeats) redact(j drift.JSON) drift.JSON { return memo.Of(r.redactions, j, redact.JSON) }

func (r repeats) writer(m managedFields) drift.Writer {
	w := memo.Of(r.writers, m.Fields, func(jsontext.Value) drift.Writer { return m.writer() })
	w.Manager, w.Time = m.Manager, m.Time.at
	return w
}
