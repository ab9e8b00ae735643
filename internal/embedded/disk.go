package embedded

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

const (
	// fullBytes is the free space below which ClickHouse refuses every insert.
	fullBytes = 1 << 20
	// resumeBytes must fit on the disk before an engine starts again: the largest NATS message.
	resumeBytes = 8 << 20
)

// errCannotWrite marks an engine that stopped because a write failed.
var errCannotWrite = errors.New("cannot write to its disk")

var errDiskFull = errors.New("the data folder's disk is full or failing: free some space")

// Err reports why the engines cannot store anything at present, if that is known.
func (f *Folder) Err() error {
	if f.full() || f.waiting.Load() > 0 {
		return errDiskFull
	}
	return nil
}

func (f *Folder) full() bool {
	var disk syscall.Statfs_t
	hasSize := syscall.Statfs(f.dir, &disk) == nil && disk.Blocks > 0
	return hasSize && disk.Bavail*uint64(disk.Bsize) < fullBytes
}

// tryWrite finds out whether the disk has room. It writes, since the free space
// does not show a quota or a disk that has become read-only.
func (f *Folder) tryWrite() error {
	file, err := os.CreateTemp(f.dir, "probe-")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	// Random bytes, which no file system can compress.
	if _, err := io.CopyN(file, rand.Reader, resumeBytes); err != nil {
		return fmt.Errorf("write %d MiB: %w", resumeBytes>>20, err)
	}
	return file.Sync()
}
