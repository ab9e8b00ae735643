package cloudtrail

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// These bound the memory that files in progress can take.
const (
	maxReaders = 8
	// RemoteReaders is how many files are fetched at once. Logs are small, so each mostly waits.
	RemoteReaders = 32
	batchRecords  = 1000
	batchBytes    = 1 << 20
	batchesAhead  = 2
)

// maxFailures is how many failed files are named. One missing permission fails a whole trail.
const maxFailures = 100

var errNothingReadable = fmt.Errorf("the first %d files all failed, so the rest were not tried", maxFailures)

// Files are the CloudTrail files that a command was given.
type Files struct {
	// Paths are files, folders, "-" for Stdin, and the keys of Listings.
	Paths    []string
	Stdin    io.Reader
	Listings map[string]Listing
	// Period leaves out the records before its From and from its Until on, where those are set.
	Period drift.Span
	// Complete declares that, for each account and region, the files hold everything
	// from their first record to their last.
	Complete bool
	// Progress, if set, is kept up to date.
	Progress *Progress
}

// Read calls each with the records of the files. They are read in parallel, but
// each is called from the caller's goroutine and in the order of the paths, of the
// names in a folder and of the records in a file. A bad file does not stop the rest:
// their errors are joined at the end. An error of each does, and is returned as it is.
func (in Files) Read(ctx context.Context, opts Options, each func([]Record) error) (Summary, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	in.Progress = cmp.Or(in.Progress, &Progress{})

	var (
		sum    Summary
		failed []error
	)
	for f := range in.start(ctx, opts) {
		if err := f.drain(ctx, each); err != nil {
			return sum, err
		}
		in.Progress.filesRead.Add(1)
		sum.add(f)
		if f.failed() && sum.Failed <= maxFailures {
			failed = append(failed, fmt.Errorf("%s: %w", f.name(), f.err))
		}
		if f.remote != nil && sum.Failed == maxFailures && sum.Files == 0 {
			return sum, errors.Join(failed[0], errNothingReadable)
		}
	}
	if err := ctx.Err(); err != nil {
		return sum, err
	}
	if more := sum.Failed - maxFailures; more > 0 {
		failed = append(failed, fmt.Errorf("%s failed too", plural(more, "other file")))
	}
	return sum, errors.Join(failed...)
}

// A file is one to read. Its results are set once batches is closed.
type file struct {
	path string
	size int64
	// remote is set if it is not on disk.
	remote *RemoteFile
	// found means that it lay in a folder, where not everything need be CloudTrail's.
	found   bool
	batches chan []Record

	records, writes int
	// outside counts the records that were left out for their time.
	outside int
	// skipped is why the file is not taken for CloudTrail's, if so.
	skipped  string
	caveats  []string
	err      error
	future   int
	refusals []error
}

func (f *file) failed() bool { return f.err != nil && f.skipped == "" }

func (f *file) name() string {
	if f.path == "-" {
		return "standard input"
	}
	if strings.ContainsAny(f.path, "\r\n") { // It would pass for a second message.
		return strconv.Quote(f.path)
	}
	return f.path
}

// start reads files a few at a time, and hands them out in order as they begin.
func (in Files) start(ctx context.Context, opts Options) <-chan *file {
	readers := min(runtime.GOMAXPROCS(0), maxReaders)
	if len(in.Listings) > 0 {
		readers = RemoteReaders
	}
	// A file needs a buffer, so their number is that of the files in progress.
	buffers := make(chan *bufio.Reader, readers)
	for range cap(buffers) {
		buffers <- bufio.NewReaderSize(nil, bufferSize)
	}
	begun := make(chan *file, 2*cap(buffers))
	go func() {
		defer close(begun)
		for f := range in.walk() {
			if ctx.Err() != nil {
				return
			}
			in.Progress.files.Add(1)
			in.Progress.bytes.Add(f.size)
		}
		for f := range in.walk() {
			f.batches = make(chan []Record, batchesAhead)
			var buffer *bufio.Reader
			select {
			case buffer = <-buffers:
			case <-ctx.Done():
				return
			}
			if err := send(ctx, begun, f); err != nil {
				return
			}
			go func() {
				defer func() { buffers <- buffer }()
				defer close(f.batches)
				if f.err == nil && f.skipped == "" {
					f.read(ctx, in, opts, buffer)
				}
			}()
		}
	}()
	return begun
}

func send[T any](ctx context.Context, to chan<- T, value T) error {
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *file) drain(ctx context.Context, each func([]Record) error) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case batch, ok := <-f.batches:
			if !ok {
				return nil
			}
			if err := each(batch); err != nil {
				return err
			}
		}
	}
}

// open returns the file's content, the reading of which ends with ctx.
func (f *file) open(ctx context.Context, stdin io.Reader) (io.ReadCloser, error) {
	switch {
	case f.remote != nil:
		return f.remote.Open(ctx)
	case f.path == "-":
		return io.NopCloser(interruptible{ctx, stdin}), nil
	}
	opened, err := os.Open(f.path)
	return opened, withoutPath(err)
}

func (f *file) read(ctx context.Context, in Files, opts Options, buffer *bufio.Reader) {
	source, err := f.open(ctx, in.Stdin)
	if err != nil {
		f.err = err
		return
	}
	defer source.Close()
	if f.remote == nil {
		defer context.AfterFunc(ctx, func() { source.Close() })()
	}

	var (
		batch []Record
		size  int
	)
	flush := func() error {
		full := batch
		batch, size = nil, 0
		if len(full) == 0 {
			return nil
		}
		return send(ctx, f.batches, full)
	}
	d := decoder{Options: opts, buffer: buffer, each: func(r Record) error {
		if r.Time.Before(in.Period.From) || !in.Period.Until.IsZero() && !r.Time.Before(in.Period.Until) {
			f.outside++
			return nil
		}
		admitted := f.admit(r, opts)
		if !admitted {
			return nil
		}
		if batch == nil {
			batch = make([]Record, 0, batchRecords/8)
		}
		batch = append(batch, r)
		size += r.size()
		if len(batch) < batchRecords && size < batchBytes {
			return nil
		}
		return flush()
	}}
	f.err = errors.Join(d.file(in.Progress.count(source)), flush())
	f.records, f.writes, f.caveats = d.records, d.writes, d.caveats()

	_, named := ParseLogName(filepath.Base(f.path))
	isOther := !named && d.records == 0 && (!d.resembles || errors.Is(f.err, ErrForeign))
	switch {
	case f.err == nil || !f.found || !isOther:
	case errors.Is(f.err, ErrForeign):
		// Without the count of values, so that like files share a note.
		reason, _, _ := strings.Cut(f.err.Error(), " (and ")
		f.skipped = strings.TrimPrefix(reason, ErrForeign.Error()+": ")
	default:
		f.skipped = "it is not valid JSON, and does not begin as CloudTrail's files do"
	}
}

// size returns about how many bytes the record's text takes.
func (r Record) size() int {
	n := len(r.Request) + len(r.Response) + len(r.EventID) + len(r.Source) + len(r.Name) + len(r.Account) +
		len(r.Region) +
		len(r.Actor.Name) + len(r.Actor.ARN) + len(r.Actor.Type) + len(r.Actor.Role) + len(r.Actor.Address) +
		len(r.Actor.UserAgent)
	for _, arn := range r.Resources {
		n += len(arn)
	}
	return n
}

// An interruptible reader ends with its context, even in input without writes.
type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
