package watch

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/text/cache"
	"github.com/driftwindow/driftwindow/internal/text/redact"
)

// cacheBytes is how much text each memo holds before it starts over.
const cacheBytes = 32 << 20

// repeats spares work on the parts of a resource that an update has left alone,
// which are most. The zero value remembers nothing, since a live watch has more
// time than memory.
type repeats struct {
	shapes     *cache.Map[string, specShape]
	specs      *cache.Map[string, result[resourceSpec]]
	canonicals *cache.Map[string, result[drift.JSON]]
	redactions *cache.Map[string, drift.JSON]
	writers    *cache.Map[string, drift.Writer]
}

type result[T any] struct {
	value T
	err   error
}

func newRepeats() repeats {
	return repeats{
		shapes:     cache.Limited[specShape](cacheBytes),
		specs:      cache.Limited[result[resourceSpec]](cacheBytes),
		canonicals: cache.Limited[result[drift.JSON]](cacheBytes),
		redactions: cache.Limited[drift.JSON](cacheBytes),
		writers:    cache.Limited[drift.Writer](cacheBytes),
	}
}

// recall is cache.GetText for work that can fail.
func recall[T any](m *cache.Map[string, result[T]], text jsontext.Value, derive func(jsontext.Value) (T, error)) (T, error) {
	r := cache.GetText(m, text, func(text jsontext.Value) (r result[T]) {
		r.value, r.err = derive(text)
		return r
	})
	return r.value, r.err
}

func (r repeats) redact(j drift.JSON) drift.JSON { return cache.GetText(r.redactions, j, redact.JSON) }

func (r repeats) writer(m managedFields) drift.Writer {
	w := cache.GetText(r.writers, m.Fields, func(jsontext.Value) drift.Writer { return m.writer() })
	w.Manager, w.Time = m.Manager, m.Time.at
	return w
}
