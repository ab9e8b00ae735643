package reporter

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/text"
)

// LedgerFlags say what signs the record, and how long it is kept.
type LedgerFlags struct {
	LedgerKey string    `group:"Record" type:"path" placeholder:"FILE" help:"Key that signs the ledger, from reporter keygen. Without it, one is made in the data folder."`
	Retention Retention `group:"Record" default:"400d" placeholder:"DURATION" help:"How long closed incidents and evidence are kept: such as 400d, or forever (default: ${default})."`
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

// Keygen makes a key for the ledger.
type Keygen struct {
	File string `arg:"" type:"path" help:"File for the private key. Its public half goes beside it, ending in .pub."`
}

// Run writes both halves, and never replaces a key.
func (c *Keygen) Run(s cli.Streams) error {
	err := ledger.MakeKey(c.File)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and may be the key of a ledger: name another file", c.File)
	}
	if err != nil {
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
