package web

import (
	"fmt"
	"strconv"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// readSample takes the size of a sample, which goes with a seed or not at all.
func (q *query) readSample() {
	size, _ := strconv.Atoi(q.Get("sample"))
	if size == 0 && q.Get("sample") != "" {
		size = -1 // so that what is no number is refused, and does not list everything
	}
	if err := drift.CheckSample(size, q.Get("seed")); err != nil {
		q.Problems = append(q.Problems, link{Label: sentences(err), URL: q.With("sample", "", "seed", "")})
		return
	}
	q.filter.Sample = size
}

func (q *query) sampleChip() link {
	return link{
		Label: fmt.Sprintf("Sample of %d, with the seed “%s”", q.filter.Sample, q.filter.Seed),
		URL:   q.With("sample", "", "seed", ""),
	}
}
