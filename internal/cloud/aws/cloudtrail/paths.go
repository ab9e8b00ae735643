package cloudtrail

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// These bound the memory that files in progress can take.
const (
	maxReaders   = 8
	batchRecords = 1000
	batchBytes   = 1 << 20
	batchesAhead = 2
)

// ReadPaths calls each with the records of files, folders and "-" for stdin.
// Files are read in parallel, but each is called from the caller's goroutine
// and in the order of the paths, of the names in a folder and of the records in
// a file. A bad file does not stop the rest: their errors are joined at the end.
// An error of each does, and is returned as it is.
func ReadPaths(
	ctx context.Context, paths []string, stdin io.Reader, opts Options, each func([]Record) error,
) (Summary, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var (
		sum    Summary
		failed []error
	)
	for f := range start(ctx, paths, stdin, opts) {
		if err := f.drain(ctx, each); err != nil {
			return sum, err
		}
		sum.Records += f.records
		sum.Writes += f.writes
		if err := f.refused(); err != nil {
			sum.Refused = errors.Join(sum.Refused, err)
		}
		for _, caveat := range f.caveats {
			sum.note(f.name(), caveat)
		}
		switch {
		case f.skipped != "":
			sum.Skipped++
			sum.note(f.name(), "skipped, since "+f.skipped)
		case f.err != nil:
			sum.Failed++
			failed = append(failed, fmt.Errorf("%s: %w", f.name(), f.err))
		default:
			sum.Files++
		}
	}
	if err := ctx.Err(); err != nil {
		return sum, err
	}
	return sum, errors.Join(failed...)
}

// A file is one to read. Its results are set once batches is closed.
type file struct {
	path string
	// found means that it lay in a folder, where not everything need be CloudTrail's.
	found   bool
	batches chan []Record

	records, writes int
	// skipped is why the file is not taken for CloudTrail's, if so.
	skipped  string
	caveats  []string
	err      error
	future   int
	refusals []error
}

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
func start(ctx context.Context, paths []string, stdin io.Reader, opts Options) <-chan *file {
	// A file needs a buffer, so their number is that of the files in progress.
	buffers := make(chan *bufio.Reader, min(runtime.GOMAXPROCS(0), maxReaders))
	for range cap(buffers) {
		buffers <- bufio.NewReaderSize(nil, bufferSize)
	}
	begun := make(chan *file, 2*cap(buffers))
	go func() {
		defer close(begun)
		for f := range walk(paths) {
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
					f.read(ctx, stdin, opts, buffer)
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

// walk lists the files that the paths stand for.
func walk(paths []string) iter.Seq[*file] {
	return func(yield func(*file) bool) {
		for i, path := range paths {
			if path == "-" && slices.Index(paths, "-") < i {
				continue // It can be read only once.
			}
			more := visit(path, nil, yield)
			if !more {
				return
			}
		}
	}
}

// visit yields a file, or those below a folder. It follows links, except back
// into one of the parents.
func visit(path string, parents []fs.FileInfo, yield func(*file) bool) bool {
	f := &file{path: path, found: parents != nil}
	if path == "-" && !f.found {
		return yield(f)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		f.err = withoutPath(err)
		return yield(f)
	case !info.IsDir():
		// Opening a pipe that nobody asked for would block.
		if f.found && !info.Mode().IsRegular() {
			f.skipped = "it is not a regular file"
		}
		return yield(f)
	case slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
		return true
	}
	entries, err := os.ReadDir(path)
	f.err = withoutPath(err)
	if err != nil && !yield(f) {
		return false
	}
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		if child == "-" {
			child = "./-"
		}
		more := visit(child, append(parents, info), yield)
		if !more {
			return false
		}
	}
	return true
}

func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

func (f *file) read(ctx context.Context, stdin io.Reader, opts Options, buffer *bufio.Reader) {
	var source io.Reader = interruptible{ctx, stdin}
	if f.path != "-" {
		opened, err := os.Open(f.path)
		if err != nil {
			f.err = withoutPath(err)
			return
		}
		defer opened.Close()
		defer context.AfterFunc(ctx, func() { opened.Close() })()
		source = opened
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
	f.err = errors.Join(d.file(source), flush())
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
