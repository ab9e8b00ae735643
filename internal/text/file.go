package text

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"unicode/utf8"
)

// maxFile is some twenty times the size of the built-in catalog.
const maxFile = 1 << 20

// A File is a file of rules, kept whole so that it can be recorded and used again.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// ReadFile reads a file of up to 1 MB.
func ReadFile(path string) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, fmt.Errorf("%w; check the path", errors.Unwrap(err))
	}
	defer f.Close()
	r, err := Open(f)
	if err != nil {
		return File{}, err
	}
	content, err := io.ReadAll(io.LimitReader(r, maxFile+1))
	switch {
	case err != nil:
		return File{}, err
	case len(content) > maxFile:
		return File{}, fmt.Errorf("it is larger than %d MB; split it or trim it", maxFile>>20)
	case !utf8.Valid(content):
		return File{}, errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	return File{Name: filepath.Base(path), Text: string(content)}, nil
}
