package server

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/driftwindow/driftwindow/internal/ledger"
)

// loadKey reads the given key, or else the data folder's, which it makes if need be.
func loadKey(given, dataDir string, log *slog.Logger) (key *ledger.Key, file string, err error) {
	file = given
	if file == "" {
		if dataDir == "" {
			return nil, "", errors.New("there is no data folder for the ledger's key: pass --ledger-key or --data-dir")
		}
		file = filepath.Join(dataDir, "ledger.key")
		_, err = os.Stat(file)
		if errors.Is(err, fs.ErrNotExist) {
			err = os.MkdirAll(dataDir, 0o700)
			if err == nil {
				err = ledger.MakeKey(file)
			}
			if err == nil {
				log.Info("made the ledger's key; keep a copy, and give auditors its public half",
					"file", file, "public", ledger.PublicFile(file))
			}
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, "", fmt.Errorf("make the ledger's key: %w; pass --ledger-key, or another --data-dir", err)
		}
	}
	key, err = ledger.ReadKey(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("--ledger-key: %w; reporter keygen makes one", err)
	}
	return key, file, err
}
