package embedded

import (
	"strings"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// Scrub takes ClickHouse's secret path out of an error's text, since the driver
// quotes its URL. errors.Is and errors.As still see the cause.
func (f *Folder) Scrub(err error) error {
	if err == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	text := err.Error()
	for _, secret := range f.secrets {
		text = strings.ReplaceAll(text, secret, drift.Redacted)
	}
	return scrubbed{text, err}
}

type scrubbed struct {
	text  string
	cause error
}

func (s scrubbed) Error() string { return s.text }
func (s scrubbed) Unwrap() error { return s.cause }
