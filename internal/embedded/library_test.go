package embedded

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// registry points the real npm at a loopback server that holds one small
// package, and counts its downloads.
func registry(t *testing.T) (release, *atomic.Int32) {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	entries := tar.NewWriter(zipped)
	for name, content := range map[string]string{
		"package.json": `{"name":"@example/engine","version":"1.0.0"}`, libraryFile: "the engine",
	} {
		// Writing to memory cannot fail.
		_ = entries.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(content))})
		_, _ = io.WriteString(entries, content)
	}
	_, _ = entries.Close(), zipped.Close()

	var downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/@example/engine":
			fmt.Fprintf(
				w,
				`{"name":"@example/engine","versions":{"1.0.0":{"name":"@example/engine","version":"1.0.0",
					"dist":{"tarball":"http://%s/engine.tgz"}}}}`, r.Host)
		case "/engine.tgz":
			downloads.Add(1)
			_, _ = w.Write(archive.Bytes())
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("npm_config_@example:registry", server.URL)
	t.Setenv("npm_config_noproxy", "127.0.0.1")
	for _, variable := range []string{"npm_config_registry", "NPM_CONFIG_REGISTRY"} {
		t.Setenv(variable, server.URL)
	}

	digest := sha512.Sum512(archive.Bytes())
	return release{
		name: "@example/engine", version: "1.0.0", integrity: "sha512-" + base64.StdEncoding.EncodeToString(digest[:]),
	}, &downloads
}

func TestConcurrentFirstStartsFetchOnce(t *testing.T) {
	r, downloads := registry(t)
	cache := t.TempDir()
	var starts sync.WaitGroup
	for range 4 {
		starts.Go(func() {
			library, err := r.locate(t.Context(), cache, io.Discard)
			if content, _ := os.ReadFile(library); err != nil || string(content) != "the engine" {
				t.Errorf("got %q, %v", content, err)
			}
		})
	}
	starts.Wait()
	if got := downloads.Load(); got != 1 {
		t.Errorf("%d downloads, want 1", got)
	}

	t.Setenv("PATH", "")
	var progress strings.Builder
	if _, err := r.locate(t.Context(), cache, &progress); err != nil || progress.Len() > 0 {
		t.Errorf("a later start should need no npm and say nothing: %q, %v", progress.String(), err)
	}
}

func TestFailedFetchLeavesNothing(t *testing.T) {
	for name, tc := range map[string]struct {
		spoil func(*testing.T, *release)
		want  string
	}{
		"another digest": {
			func(_ *testing.T, r *release) { r.integrity = "sha512-AAAA" }, "does not have the pinned digest",
		},
		"unknown package": {func(_ *testing.T, r *release) { r.name = "@example/other" }, "E404"},
		"no npm":          {func(t *testing.T, _ *release) { t.Setenv("PATH", "") }, "npm is not on the PATH"},
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := registry(t)
			tc.spoil(t, &r)
			cache := t.TempDir()
			var progress strings.Builder
			_, err := r.locate(t.Context(), cache, &progress)
			if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "\n") {
				t.Errorf("want one line with %q, got %v", tc.want, err)
			}
			if !strings.HasPrefix(progress.String(), "Fetching the ClickHouse library") {
				t.Errorf("the progress is %q", progress.String())
			}
			if left, _ := filepath.Glob(filepath.Join(cache, "*", "*")); len(left) != 1 ||
				filepath.Base(left[0]) != "lock" {
				t.Errorf("the cache holds %v", left)
			}
		})
	}
}

func TestPlatformWithoutDigestNamesTheFlags(t *testing.T) {
	_, err := pinned("darwin/arm64")
	if err == nil || !strings.Contains(err.Error(), "--clickhouse-library") ||
		!strings.Contains(err.Error(), "--clickhouse-dsn") {
		t.Errorf("got %v", err)
	}
}
