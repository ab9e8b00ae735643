package verify

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/ledger/bundle"
	"github.com/driftwindow/driftwindow/internal/text"
)

const (
	// maxNote limits a manifest or a checkpoint, and maxLine a row.
	maxNote = 64 << 10
	maxLine = 64 << 20

	reencoded = "its line endings or encoding were changed, as by Git, a mail program or an editor; " +
		"get the bundle again in an archive, or check it out with `* -text` in .gitattributes"
)

// notABundle says why a path is not the folder of a bundle, if it is not.
func notABundle(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return fmt.Errorf("cannot read the bundle: %w", err)
	}
	if !info.IsDir() {
		if name := filepath.Base(dir); name == bundle.ManifestFile || slices.Contains(bundle.Files(), name) {
			return fmt.Errorf("%s is one file of a bundle: give its folder", dir)
		}
		return fmt.Errorf("%s is a file, and a bundle is a folder: if it is a zip or tar archive, unpack it first", dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("cannot read the bundle: %w", err)
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == bundle.ManifestFile }) {
		return nil
	}
	for _, entry := range entries {
		inner := filepath.Join(dir, entry.Name())
		if _, err := os.Stat(filepath.Join(inner, bundle.ManifestFile)); err == nil {
			return fmt.Errorf("the bundle is one folder further down, as after unpacking an archive: give %s", inner)
		}
		if slices.Contains([]string{".zip", ".tar", ".gz", ".tgz", ".7z"}, strings.ToLower(filepath.Ext(inner))) {
			return fmt.Errorf("%s has no %s, but an archive: unpack %s first", dir, bundle.ManifestFile, inner)
		}
	}
	return fmt.Errorf("%s has no %s: it is not a bundle, or not a whole one", dir, bundle.ManifestFile)
}

// isClutter reports whether a file is one that file managers, archivers and Git leave about.
func isClutter(name string) bool {
	return strings.HasPrefix(name, "._") ||
		slices.Contains([]string{".ds_store", "__macosx", "thumbs.db", "desktop.ini", ".git", ".gitattributes"},
			strings.ToLower(name))
}

// openFile refuses what is not a plain file, since a pipe or a device need never end.
func openFile(dir, name string) (*os.File, error) {
	path := filepath.Join(dir, name)
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("it is missing")
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a plain file")
	}
	return os.Open(path)
}

// readNote returns a small file as it is, and as it was before any change of encoding.
func readNote(dir, name string) (exact, restored string, err error) {
	file, err := openFile(dir, name)
	if err != nil {
		return "", "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxNote))
	var original strings.Builder
	restore(&original, strings.NewReader(string(content)), maxNote)
	return string(content), original.String(), err
}

// restore undoes what is done to text on its way. It serves only to name the
// cause of a difference, so it gives up silently.
func restore(to io.Writer, from io.Reader, limit int64) {
	decoded, err := text.Open(from)
	if err != nil {
		return
	}
	lines := bufio.NewScanner(io.LimitReader(decoded, limit))
	lines.Buffer(nil, maxLine)
	blank := ""
	for lines.Scan() {
		if len(lines.Bytes()) == 0 {
			blank += "\n"
			continue
		}
		fmt.Fprintf(to, "%s%s\n", blank, lines.Bytes())
		blank = ""
	}
}

// errReencoded means that a file would be right but for how its text was saved.
var errReencoded = errors.New(reencoded)

var errChanged = errors.New("it was changed after the bundle was signed")

// checkFile holds a file to its digest.
func checkFile(dir, name, want string) error {
	file, err := openFile(dir, name)
	if err != nil {
		return err
	}
	defer file.Close()
	digest := sha256.New()
	size, err := io.Copy(digest, file)
	if err != nil || hex.EncodeToString(digest.Sum(nil)) == want {
		return err
	}
	digest.Reset()
	restore(digest, io.NewSectionReader(file, 0, size), 2*size)
	if hex.EncodeToString(digest.Sum(nil)) == want {
		return errReencoded
	}
	return errChanged
}

// eachLine passes on a file's lines with their numbers.
func eachLine(dir, name string, take func(number int, line string) error) error {
	file, err := openFile(dir, name)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for number := 1; lines.Scan(); number++ {
		if err := take(number, lines.Text()); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return lines.Err()
}
