package cloudtrail

import (
	"context"
	"crypto/sha256"
	"io"
	"os"
)

// Digest returns the SHA-256 of what files and folders hold, whatever their names. It
// reports false if it cannot read them all without using them up, as with a pipe.
func Digest(ctx context.Context, paths []string) (sum []byte, ok bool) {
	all := sha256.New()
	for f := range walk(paths) {
		if f.skipped != "" {
			continue
		}
		info, err := os.Stat(f.path)
		if f.path == "-" || err != nil || !info.Mode().IsRegular() {
			return nil, false
		}
		one, err := digestFile(ctx, f.path)
		if err != nil {
			return nil, false
		}
		all.Write(one)
	}
	return all.Sum(nil), true
}

func digestFile(ctx context.Context, path string) ([]byte, error) {
	content, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, interruptible{ctx, content})
	return digest.Sum(nil), err
}
