package verify

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/ledger/bundle"
)

// Save keeps the files that fetch passes on in a new or empty folder, and checks
// that they arrived whole. If not, it leaves none of them behind.
func Save(
	dir string, fetch func(keep func(name string, content io.Reader) error) error,
) (m bundle.Manifest, fingerprint string, err error) {
	entries, err := os.ReadDir(dir)
	made := errors.Is(err, fs.ErrNotExist)
	if made {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return bundle.Manifest{}, "", fmt.Errorf("cannot use the folder: %w", err)
	}
	if len(entries) > 0 {
		return bundle.Manifest{}, "", fmt.Errorf(
			"%s is not empty: name a new folder, since an earlier bundle is worth keeping", dir)
	}
	var kept []string
	defer func() {
		if made {
			kept = append(kept, dir)
		}
		for _, path := range kept {
			if err != nil {
				os.Remove(path)
			}
		}
	}()
	err = fetch(func(name string, content io.Reader) error {
		if name != bundle.ManifestFile && !slices.Contains(bundle.Files(), name) {
			return fmt.Errorf(
				"the reporter sent a file %.40q that this release does not know: use the same release as it", name)
		}
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		kept = append(kept, file.Name())
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Sync(), file.Close())
	})
	if err != nil {
		return bundle.Manifest{}, "", err
	}
	v := verifier{dir: dir}
	signed := v.open(nil)
	if signed {
		v.files()
	}
	err = v.failed()
	if err != nil {
		return bundle.Manifest{}, "", fmt.Errorf("the bundle did not arrive whole: %w", err)
	}
	return v.Manifest, ledger.Fingerprint(v.keys[0]), nil
}
