// Package embedded runs a real NATS server and a real ClickHouse under one
// private data folder, on loopback and behind generated secrets, so that a
// reporter on one machine needs nothing else.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

// A Folder is a data folder that this process holds, with the engines in it.
type Folder struct {
	dir  string
	lock *flock.Flock
	died chan error
	// waiting counts the engines that are stopped until the disk has room.
	waiting atomic.Int32
	// writes watches the ClickHouse that was started last.
	writes atomic.Pointer[writeWatch]

	mu    sync.Mutex
	stops []func()
}

// Open makes the folder if need be, closes it to other users and locks it.
func Open(dir string) (*Folder, error) {
	if dir == "" {
		return nil, errors.New("there is no default data folder: pass --data-dir")
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = makePrivate(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the data folder: %w; pass another --data-dir", err)
	}
	// A reporter that was just killed takes a moment to let go.
	lock, err := acquire(context.Background(), filepath.Join(dir, "lock"), time.Second)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another reporter is using the data folder %s: stop it, or pass another --data-dir", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data folder: %w; pass another --data-dir", err)
	}
	return &Folder{dir: dir, lock: lock, died: make(chan error, 1)}, nil
}

// Done delivers the reason if an engine stops before Close. One that stops for
// a full disk is started again instead.
func (f *Folder) Done() <-chan error { return f.died }

// Close stops the engines and releases the folder. It may be called again.
func (f *Folder) Close() error {
	f.mu.Lock()
	stops := f.stops
	f.stops = nil
	f.mu.Unlock()
	for _, stop := range slices.Backward(stops) {
		stop()
	}
	return f.lock.Close()
}

// makePrivate leaves the mode of a folder that is shared by design, such as /tmp
// or a group's volume. What the engines keep in it is private in any case.
func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil || info.Mode()&(os.ModeSticky|os.ModeSetgid) != 0 {
		return err
	}
	err = os.Chmod(dir, 0o700)
	if !errors.Is(err, os.ErrPermission) {
		return err
	}
	return nil
}

// private returns a folder within this one that only its owner can enter.
func (f *Folder) private(name string) (string, error) {
	dir := filepath.Join(f.dir, name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o700)
}

// acquire takes a lock that the system releases however its holder ends.
func acquire(ctx context.Context, path string, patience time.Duration) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return lock, nil
}
