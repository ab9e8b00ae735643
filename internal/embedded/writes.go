package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
)

// Unlike a ClickHouse server, chDB ignores a failed write to a file, and only counts it.
// If the disk fills during an insert, it acknowledges a part with bytes missing. During
// a merge, it replaces sound parts with a broken one, and deletes them ten seconds or more
// later. So the count is read after each insert and every checkEvery, and the engine is
// stopped if it is not zero. At its next start it sets broken parts aside, and goes back
// to those that they were merged from.
const (
	failedWrites = "SELECT sum(value) FROM system.events WHERE event = 'WriteBufferFromFileDescriptorWriteFailed'"
	checkEvery   = 2 * time.Second
)

// errWriteFailed is the reason for which a writeWatch stops the engine.
var errWriteFailed = fmt.Errorf("the embedded ClickHouse %w", errCannotWrite)

// A writeWatch looks for failed writes in one run of the engine.
type writeWatch struct {
	child  *child
	url    string // which holds the secret
	client http.Client
	failed atomic.Bool
}

// GuardWrite runs a write to the embedded ClickHouse, and fails unless all of it
// reached the disk. Every write must go through it.
func (f *Folder) GuardWrite(ctx context.Context, write func() error) error {
	if f.full() {
		return errDiskFull
	}
	watch := f.writes.Load()
	if err := write(); err != nil {
		return err
	}
	return watch.check(ctx)
}

// wait returns the reason once the engine has stopped, or has been stopped for a failed write.
func (w *writeWatch) wait() error {
	defer w.client.CloseIdleConnections()
	for tick := time.Tick(checkEvery); ; {
		select {
		case <-tick:
			_ = w.check(context.Background()) // An engine that does not answer has exited, or is asked again.
		case <-w.child.exited:
			if w.failed.Load() {
				return errWriteFailed
			}
			return fmt.Errorf("the embedded ClickHouse has stopped: %w", w.child.wait())
		}
	}
}

func (w *writeWatch) check(ctx context.Context) error {
	count, err := w.ask(ctx)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	if err != nil {
		return fmt.Errorf("ask the embedded ClickHouse whether its writes succeeded: %w", err)
	}
	if count != "0" {
		w.failed.Store(true)
		w.child.stop()
	}
	select {
	case <-w.child.exited: // and so the answer may be from the next run, which counts anew
		return errWriteFailed
	default:
		return nil
	}
}

func (w *writeWatch) ask(ctx context.Context) (count string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.url+"?query="+url.QueryEscape(failedWrites), nil)
	if err != nil {
		return "", err
	}
	response, err := w.client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", errors.New(response.Status)
	}
	answer, err := io.ReadAll(response.Body)
	return strings.TrimSpace(string(answer)), err
}

// removeEmptyMutations deletes what a DELETE leaves that met a full disk, since its
// table would not load. The statement failed, and is made again.
func removeEmptyMutations(dir string) error {
	files, err := fs.Glob(os.DirFS(dir), "store/*/*/mutation_*.txt")
	for _, file := range files {
		path := filepath.Join(dir, file)
		if info, statErr := os.Stat(path); statErr == nil && info.Size() == 0 {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}
