package reporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/text"
)

const day = 24 * time.Hour

// LedgerFlags say what signs the record, and how long it is kept.
type LedgerFlags struct {
	LedgerKey string    `group:"Record" type:"path" placeholder:"FILE" help:"Key that signs the ledger, from reporter keygen. Without it, one is made in the data folder."`
	Retention Retention `group:"Record" default:"400d" placeholder:"DURATION" help:"How long closed incidents and evidence are kept: such as 400d, or forever (default: ${default})."`
}

// key reads the given key, or else the data folder's, which it makes if need be.
func (f LedgerFlags) key(dataDir string, log *slog.Logger) (key *ledger.Key, file string, err error) {
	file = f.LedgerKey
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

// Retention is a flag that takes a length of time. Zero is for ever.
type Retention struct{ time.Duration }

// UnmarshalText reads days, or one of Go's durations. Minutes alone are refused,
// since whoever writes 13m means months, and what has expired is gone.
func (r *Retention) UnmarshalText(text []byte) error {
	spelled := strings.ToLower(strings.Join(strings.Fields(string(text)), ""))
	if spelled == "forever" {
		r.Duration = 0
		return nil
	}
	if days := regexp.MustCompile(`^(\d{1,5})(?:d|days?)$`).FindStringSubmatch(spelled); days != nil {
		count, _ := strconv.Atoi(days[1])
		spelled = fmt.Sprint(24*count, "h")
	}
	length, err := time.ParseDuration(spelled)
	if err != nil || length < time.Second || regexp.MustCompile(`^[\d.]+m$`).MatchString(spelled) {
		return fmt.Errorf("cannot tell how long %q is: give days or hours, as in 400d or 36h, or forever", text)
	}
	r.Duration = length
	return nil
}

// retain expires what is older than the retention, once a day, until ctx ends. It
// waits before it first looks, so that a mistyped flag can still be put right.
// Whatever the retention, it also sweeps the store.
func (svc *service) retain(ctx context.Context, retention time.Duration) {
	var done time.Time
	for tick := time.Tick(min(cmp.Or(retention, time.Hour), time.Hour)); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if err := svc.store.Sweep(ctx); err != nil && ctx.Err() == nil {
			svc.log.Warn("cannot sweep the store yet", "error", err)
		}
		before := time.Now().UTC().Add(-retention).Truncate(min(retention, day))
		if retention == 0 || !before.After(done) {
			continue
		}
		switch rows, err := svc.pipeline.Expire(ctx, before); {
		case err == nil:
			done = before
			if rows > 0 {
				svc.log.Info("expired what is older than --retention", "before", before, "rows", rows)
			}
		case ctx.Err() == nil:
			svc.log.Warn("cannot apply --retention yet", "error", err)
		}
	}
}

// Keygen makes a key for the ledger.
type Keygen struct {
	File string `arg:"" type:"path" help:"File for the private key. Its public half goes beside it, ending in .pub."`
}

// Run writes both halves, and never replaces a key.
func (c *Keygen) Run(s cli.Streams) error {
	if err := ledger.MakeKey(c.File); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and may be the key of a ledger: name another file", c.File)
	} else if err != nil {
		return fmt.Errorf("make a key: %w", err)
	}
	key, err := ledger.ReadKey(c.File)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(s.Out, "Private key: %s\nPublic key:  %s\nFingerprint: %s\n",
		text.Plain(c.File), text.Plain(ledger.PublicFile(c.File)), ledger.Fingerprint(key.Public()))
	return err
}
