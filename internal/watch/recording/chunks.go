package recording

import (
	"cmp"
	"io"
)

// An entrySource calls each for its entries, in order.
type entrySource func(each func(entry) error) error

func entriesOf(input io.Reader) entrySource {
	return func(each func(entry) error) error { return readEntries(input, each) }
}

// chunkBytes is about how much of a file is prepared at once, on all processors.
const chunkBytes = 1 << 20

// readChunks passes on a stream's entries some at a time and in order. Decoding
// takes one processor and waits for the disk, so it goes on while take works.
func readChunks(source entrySource, take func([]entry) error) error {
	var (
		chunk []entry
		size  int
		// taken holds the result of the last take, unless that is under way.
		taken = make(chan error, 1)
	)
	taken <- nil
	handOver := func() error {
		if err := <-taken; err != nil {
			taken <- err
			return err
		}
		go func(full []entry) { taken <- take(full) }(chunk)
		chunk, size = make([]entry, 0, len(chunk)), 0
		return nil
	}
	fault := source(func(e entry) error {
		chunk, size = append(chunk, e), size+e.size
		if size < chunkBytes && len(chunk) < batchSize {
			return nil
		}
		return handOver()
	})
	// A fault among the entries comes before the one that ended the reading.
	return cmp.Or(handOver(), <-taken, fault)
}
