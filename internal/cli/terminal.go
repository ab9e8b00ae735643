package cli

import (
	"io"
	"log/slog"
	"os"

	"golang.org/x/term"
)

// logger writes text for a person at a terminal, and JSON for anything else.
func logger(w io.Writer, level slog.Level) *slog.Logger {
	opts := &slog.HandlerOptions{Level: level}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return slog.New(withTrace{slog.NewTextHandler(w, opts)})
	}
	return slog.New(withTrace{slog.NewJSONHandler(w, opts)})
}
