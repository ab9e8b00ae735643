package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/test/load"
)

func benchInspect(ctx context.Context, b *bench) error {
	r, err := b.recording(1)
	if err != nil {
		return err
	}
	library, err := embedded.Locate(ctx, os.Stderr)
	if err != nil {
		return err
	}
	// Each turn starts an engine, and asks it a second time once it is warm.
	var dsn string
	stop := func() {}
	defer func() { stop() }()
	fromStart := func() (time.Duration, error) {
		stop()
		folder, err := embedded.Open(filepath.Join(b.dir, "data"))
		if err != nil {
			return 0, err
		}
		stop = sync.OnceFunc(func() { _ = folder.Close() }) // It holds nothing.
		began := time.Now()
		dsn, err = folder.ClickHouse(ctx, library, slog.New(slog.DiscardHandler))
		if err == nil {
			_, err = queryFiles(ctx, dsn, r)
		}
		return time.Since(began), err
	}
	best, err := inTurns(7,
		func() (time.Duration, error) { return b.inspect(ctx, r) },
		gunzip(ctx, r),
		fromStart,
		func() (time.Duration, error) { return queryFiles(ctx, dsn, r) },
		func() (time.Duration, error) { return decompress(r.TrailFiles) },
	)
	if err != nil {
		return err
	}
	ours, gzipped, cold, warm, floor := best[0], best[1], best[2], best[3], best[4]
	work, got := fmt.Sprintf("`inspect --writes` of %d records", r.Records), seconds(ours)
	b.report(figure{work: work, got: got, against: "`gzip -dc`", baseline: seconds(gzipped), must: 0.55})
	b.report(figure{
		work: work, got: got, against: "ClickHouse's `file()`, with its start", baseline: seconds(cold), must: 1,
	})
	b.report(figure{work: work, got: got, against: "the same on a running server", baseline: seconds(warm), aim: 1})
	b.report(figure{work: work, got: got, against: "parallel decompression", baseline: seconds(floor), aim: 2})
	return nil
}

func (b *bench) inspect(ctx context.Context, r load.Recording) (time.Duration, error) {
	out, err := os.Create(filepath.Join(b.dir, "writes.jsonl"))
	if err != nil {
		return 0, err
	}
	defer out.Close()
	cmd := b.command(ctx, "collector", "inspect", "--writes", "--output", "json", r.Trail)
	cmd.Stdout = out
	used, err := run(cmd)
	if err != nil {
		return 0, err
	}
	printed, err := os.ReadFile(out.Name())
	if lines := bytes.Count(printed, []byte("\n")); err == nil && lines != r.Writes {
		err = fmt.Errorf("inspect printed %d of %d writes", lines, r.Writes)
	}
	return used.wall, err
}

// decompress times the least that any reader must do, on every core.
func decompress(paths []string) (time.Duration, error) {
	began := time.Now()
	var files errgroup.Group
	files.SetLimit(runtime.GOMAXPROCS(0))
	for _, path := range paths {
		files.Go(func() error {
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			defer file.Close()
			content, err := gzip.NewReader(file)
			if err == nil {
				_, err = io.Copy(io.Discard, content)
			}
			return err
		})
	}
	err := files.Wait()
	return time.Since(began), err
}

// writesQuery does less than inspect: it finds no targets and redacts nothing.
const writesQuery = `SELECT r.eventID, r.eventTime, r.eventSource, r.eventName, r.recipientAccountId,
	r.awsRegion, r.userIdentity.arn, r.userAgent
FROM file('%s/*.json.gz', JSONEachRow,
	'Records Array(Tuple(eventID String, eventTime String, eventSource String, eventName String,
	recipientAccountId String, awsRegion String, userIdentity Tuple(arn String), userAgent String,
	readOnly Bool, errorCode String))')
ARRAY JOIN Records AS r WHERE NOT r.readOnly AND r.errorCode = '' FORMAT JSONEachRow`

// queryFiles times ClickHouse's finding the writes.
func queryFiles(ctx context.Context, dsn string, r load.Recording) (time.Duration, error) {
	server, path, _ := strings.Cut(dsn, "/driftwindow?http_path=")
	began := time.Now()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server+path,
		strings.NewReader(fmt.Sprintf(writesQuery, r.Trail)))
	if err != nil {
		return 0, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	rows, err := io.ReadAll(response.Body)
	if lines := bytes.Count(rows, []byte("\n")); err == nil && lines != r.Writes {
		err = fmt.Errorf("ClickHouse found %d of %d writes: %.500s", lines, r.Writes, rows)
	}
	return time.Since(began), err
}
