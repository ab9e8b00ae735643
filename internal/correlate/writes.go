package correlate

import (
	"maps"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
)

// maxWritten is how many written settings are kept before removed ones are forgotten.
const maxWritten = 256

// writes say what the settings last were, where a call and the status that shows it
// may come in either order.
type writes struct {
	// Written holds what calls have set and the status may not show yet.
	Written catalog.Settings
	// Previous holds the values that the status left at the time MovedAt.
	Previous map[catalog.Key]catalog.Value
	MovedAt  time.Time
	// Deleted means that a call shows the external resource to be deleted, and
	// DeletionReported that an Event says so.
	Deleted, DeletionReported bool
	// LastCall is the time of the last call about the resource, whatever it wrote.
	LastCall time.Time
}

func (w *writes) connect() {
	w.Written.Values, w.Written.IDs = made(w.Written.Values), made(w.Written.IDs)
}

func (w *writes) noteCall(c call, d *declarations) {
	w.LastCall = c.span.Until
	for _, write := range c.Writes {
		if write.Key == catalog.Exists {
			w.Deleted = write.Value == catalog.Absent
		}
		if d.concerns(c, write.Key) {
			w.Written.Values[write.Key] = write.Value
		}
	}
	if c.Rest != nil {
		w.Written.Values[c.Rest.Key] = c.Rest.Value
	}
	maps.Copy(w.Written.IDs, c.IDs)
}

// noteIDs takes in the members that a part knows by their IDs.
func (w *writes) noteIDs(ids map[string]catalog.Key) {
	for id, key := range ids {
		if _, known := w.Written.IDs[id]; !known {
			w.Written.IDs[id] = key
		}
	}
}

// noteRemoved takes in that a part was deleted, and its settings with it.
func (w *writes) noteRemoved(settings map[catalog.Key]catalog.Value) {
	for key := range settings {
		w.Written.Values[key] = catalog.Absent
	}
}

// noteShown takes in that the status has caught up with a setting.
func (w *writes) noteShown(key catalog.Key) { delete(w.Written.Values, key) }

// noteMoved takes in the values that the status has left, for no known call.
func (w *writes) noteMoved(previous map[catalog.Key]catalog.Value, at time.Time) {
	if len(previous) > 0 {
		w.Previous, w.MovedAt = previous, at
	}
}

func (w *writes) noteDeletionReported() { w.DeletionReported = true }

func (w *writes) noteCreated() { w.Deleted, w.DeletionReported = false, false }

// before returns what a setting was before a call that came no earlier than a time,
// if that differs from what the status shows.
func (w *writes) before(key catalog.Key, earliest time.Time) (catalog.Value, bool) {
	if value, ok := w.Written.Values[key]; ok {
		return value, true
	}
	value, moved := w.Previous[key]
	return value, moved && !w.MovedAt.Before(earliest) // the status may be showing this call already
}

// forgetRemoved keeps the snapshot small, since rules and tags come and go without end.
func (w *writes) forgetRemoved(observed catalog.Settings, d *declarations) {
	if len(w.Written.Values) <= maxWritten {
		return
	}
	removed := func(key catalog.Key) bool {
		return w.Written.Get(key) == catalog.Absent && observed.Get(key) != catalog.Present
	}
	d.forgetEdits(removed)
	maps.DeleteFunc(w.Written.IDs, func(_ string, key catalog.Key) bool { return removed(key) })
	maps.DeleteFunc(w.Written.Values, func(key catalog.Key, _ catalog.Value) bool { return removed(key) })
}
