package embedded

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

const (
	libraryFile = "libchdb.so"
	// otherWays is what to do when the library cannot be fetched.
	otherWays = "pass --clickhouse-library with the path of chDB's " + libraryFile +
		", or --clickhouse-dsn for a ClickHouse server"
)

// A release is an npm package in which ClickHouse's makers publish the engine.
type release struct {
	name, version string
	integrity     string // as npm writes it
	bytes         int64
}

// pinned returns the release for a platform, if its digest is known.
func pinned(platform string) (release, error) {
	if platform != "linux/amd64" {
		return release{}, fmt.Errorf("no ClickHouse library is pinned for %s: %s", platform, otherWays)
	}
	return release{
		name:      "@chdb/lib-linux-x64-gnu",
		version:   "26.7.3-stable.1",
		integrity: "sha512-XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw==",
		bytes:     177_817_999,
	}, nil
}

// Locate returns the path of the ClickHouse library in the user's cache. The
// first call fetches it with npm, and so by the user's own registry settings.
func Locate(ctx context.Context, progress io.Writer) (library string, err error) {
	r, err := pinned(runtime.GOOS + "/" + runtime.GOARCH)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err == nil {
		library, err = r.locate(ctx, filepath.Join(cache, "driftwindow"), progress)
	}
	if err != nil {
		return "", fmt.Errorf("fetch the ClickHouse library: %w; or %s", err, otherWays)
	}
	return library, nil
}

func (r release) locate(ctx context.Context, cache string, progress io.Writer) (string, error) {
	dir := filepath.Join(cache, "chdb-"+filepath.Base(r.name)+"-"+r.version)
	library := filepath.Join(dir, libraryFile)
	if _, err := os.Stat(library); err == nil {
		return library, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock, err := acquire(ctx, filepath.Join(dir, "lock"), time.Second)
	if errors.Is(err, context.DeadlineExceeded) {
		fmt.Fprintln(progress, "Waiting for another process to fetch the ClickHouse library")
		lock, err = acquire(ctx, filepath.Join(dir, "lock"), time.Hour)
	}
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(library); err == nil {
		return library, nil
	}

	// The npm of a run that was killed may still write to its own folder in here.
	partial := filepath.Join(dir, "partial")
	_ = os.RemoveAll(partial)
	defer os.RemoveAll(partial)
	if err := os.MkdirAll(partial, 0o700); err != nil {
		return "", err
	}
	work, err := os.MkdirTemp(partial, "")
	if err != nil {
		return "", err
	}
	fmt.Fprintf(progress, "Fetching the ClickHouse library (%s %s, %d MB) into %s; this happens once\n",
		r.name, r.version, r.bytes/1e6, dir)
	archive, err := r.download(ctx, work, progress)
	if err != nil {
		return "", err
	}
	fmt.Fprintln(progress, "Checking and unpacking the ClickHouse library")
	unpacked := filepath.Join(work, libraryFile)
	if err := r.unpack(archive, unpacked); err != nil {
		return "", err
	}
	// Only a library that is whole and checked ever has the final name.
	return library, os.Rename(unpacked, library)
}

// download returns the path of the package's archive.
func (r release) download(ctx context.Context, work string, progress io.Writer) (string, error) {
	if _, err := exec.LookPath("npm"); err != nil {
		return "", errors.New("npm is not on the PATH: install it (it comes with Node.js)")
	}
	// npm shows no progress, but the growth of a cache of its own does.
	cache := filepath.Join(work, "cache")
	npm := exec.CommandContext(ctx, "npm", "pack", r.name+"@"+r.version,
		"--cache", cache, "--ignore-scripts", "--loglevel=error", "--no-update-notifier", "--fetch-retries=1")
	var stderr bytes.Buffer
	npm.Dir, npm.Stderr, npm.WaitDelay = work, &stderr, time.Second
	done := make(chan error, 1)
	go func() { done <- npm.Run() }()
	for tick := time.Tick(2 * time.Second); ; {
		select {
		case <-tick:
			fmt.Fprintf(progress, "  %d of %d MB\n", min(sizeOf(cache), r.bytes)/1e6, r.bytes/1e6)
		case err := <-done:
			if ctx.Err() != nil {
				return "", ctx.Err()
			}
			if err != nil {
				said := strings.Fields(strings.ReplaceAll(stderr.String(), "npm error", ""))
				return "", fmt.Errorf("npm failed (%w: %.200s): check its registry and proxy settings",
					err, strings.Join(said, " "))
			}
			return filepath.Join(work, strings.NewReplacer("@", "", "/", "-").Replace(r.name)+"-"+r.version+".tgz"), nil
		}
	}
}

func sizeOf(dir string) (total int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			total += info.Size()
		}
		return nil
	})
	return total
}

// unpack checks the archive against the pinned digest, and takes the library out.
func (r release) unpack(archive, to string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	digest := sha512.New()
	size, err := io.Copy(digest, file)
	if err != nil {
		return err
	}
	if "sha512-"+base64.StdEncoding.EncodeToString(digest.Sum(nil)) != r.integrity {
		return fmt.Errorf("%s does not have the pinned digest, so it was discarded: check which registry npm uses",
			filepath.Base(archive))
	}
	unzipped, err := gzip.NewReader(io.NewSectionReader(file, 0, size))
	if err != nil {
		return err
	}
	for entries := tar.NewReader(unzipped); ; {
		entry, err := entries.Next()
		if err != nil {
			return fmt.Errorf("find %s in %s: %w", libraryFile, filepath.Base(archive), err)
		}
		if entry.Name == "package/"+libraryFile {
			return writeSynced(to, entries)
		}
	}
}

func writeSynced(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_EXCL, 0o555)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err == nil {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}
