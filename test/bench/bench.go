package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/driftwindow/driftwindow/test/load"
)

// A bench is what a part works with.
type bench struct {
	bin   string  // the folder of the programs
	dir   string  // an empty folder, which is removed after the part
	scale float64 // 1, except in a trial

	root, part string
	out        io.Writer
	recordings map[float64]load.Recording
	failures   []error
}

// scaled returns a full size as a trial reduces it.
func (b *bench) scaled(n int) int { return max(1, int(math.Round(float64(n)*b.scale))) }

// logf tells of progress, apart from the table.
func (b *bench) logf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%s: %s\n", b.part, fmt.Sprintf(format, args...))
}

// recording returns the generated recording of a size, which the parts share.
func (b *bench) recording(size float64) (load.Recording, error) {
	if r, ok := b.recordings[size]; ok {
		return r, nil
	}
	r, err := load.Write(filepath.Join(b.root, fmt.Sprint("recording-", size)), load.Options{Size: size * b.scale})
	if err != nil {
		return r, fmt.Errorf("generate a recording: %w", err)
	}
	if b.recordings == nil {
		b.recordings = map[float64]load.Recording{}
	}
	b.recordings[size] = r
	return r, nil
}

// gunzip returns the time of gzip -dc on a recording's trail, which is the
// baseline of whatever reads it.
func (b *bench) gunzip(ctx context.Context, r load.Recording) (time.Duration, error) {
	return fastest(3, func() (time.Duration, error) {
		used, err := run(exec.CommandContext(ctx, "gzip", append([]string{"-dc"}, r.TrailFiles...)...))
		return used.wall, err
	})
}

// fastest returns the least of several timings: the one that other work on the
// machine disturbed least.
func fastest(runs int, timed func() (time.Duration, error)) (time.Duration, error) {
	best := time.Duration(math.MaxInt64)
	for range runs {
		took, err := timed()
		if err != nil {
			return 0, err
		}
		best = min(best, took)
	}
	return best, nil
}
