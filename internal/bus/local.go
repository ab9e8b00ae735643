package bus

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2"
	"github.com/nats-io/nats.go"
)

const localFile = "nats.json"

// Local is what a reporter leaves in its data folder, for collectors on the
// same machine to reach its embedded NATS.
type Local struct {
	Version int    `json:"version"`
	Address string `json:"address"`
	Token   string `json:"token"`
}

// ReadLocal reads what the last reporter left in a data folder.
func ReadLocal(dir string) (Local, error) {
	path := filepath.Join(dir, localFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return Local{}, err
	}
	var l Local
	err = json.Unmarshal(text, &l)
	if err != nil || l.Version != 1 {
		return Local{}, fmt.Errorf("%s is damaged or from another version: restart the reporter, which writes it anew",
			path)
	}
	return l, nil
}

// Write leaves the address and token in a data folder, for its owner's eyes only.
func (l Local) Write(dir string) error {
	l.Version = 1
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, localFile), text, 0o600, renameio.WithStaticPermissions(0o600))
}

// folderDialer reads the data folder for every attempt to connect, and so
// follows a reporter that comes back on another port or with another token.
type folderDialer string

func (dir folderDialer) Dial(network, _ string) (net.Conn, error) {
	l, err := ReadLocal(string(dir))
	if err != nil {
		return nil, err
	}
	return net.DialTimeout(network, l.Address, 5*time.Second)
}

func (dir folderDialer) token() string {
	l, _ := ReadLocal(string(dir)) // The server refuses an empty token, and Dial then says why.
	return l.Token
}

func (b *Bus) connectEmbedded(ctx context.Context, f Flags) (conn *nats.Conn, err error) {
	if f.DataDir == "" {
		return nil, errors.New("there is no default data folder: pass --data-dir or --nats-url")
	}
	if f.NATSCredentials+f.NATSCA+f.NATSCert+f.NATSKey+f.NATSInbox != "" {
		return nil, errors.New("the --nats flags are for an outside server: name it with --nats-url")
	}
	dialer := folderDialer(f.DataDir)
	opts := append(b.options(), nats.SetCustomDialer(dialer), nats.TokenHandler(dialer.token), nats.SkipHostLookup())
	err = b.retry(ctx, "reach the embedded NATS", func() error {
		if _, err := ReadLocal(f.DataDir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return backoff.Permanent(err)
		}
		conn, err = nats.Connect("nats://embedded", opts...)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, nats.ErrNoServers) {
			return fmt.Errorf("no reporter runs in %s: start `reporter serve`, or pass its --data-dir or --nats-url",
				f.DataDir)
		}
		return err
	})
	return conn, err
}
