package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// PeriodFlags name the period that a command reads from files.
type PeriodFlags struct {
	Quarter Quarter `group:"Period" placeholder:"QUARTER" help:"A calendar quarter in UTC: 2026-Q4, last or this."`
	From    Time    `group:"Period" placeholder:"TIME" help:"Start of the period: a time, a date, or a duration ago such as 90d."`
	To      Time    `group:"Period" placeholder:"TIME" help:"End of the period. A date means its first moment."`
}

// Period returns the period, in which an end that was not given is zero.
func (f PeriodFlags) Period() (drift.Span, error) {
	period := drift.Span{From: f.From.Time, Until: f.To.Time}
	switch {
	case !f.Quarter.From.IsZero() && period != drift.Span{}:
		return period, errors.New("--quarter is a whole period: leave out --from and --to")
	case !f.Quarter.From.IsZero():
		period = f.Quarter.Span
	case !period.Until.IsZero() && !period.Until.After(period.From):
		return period, errors.New("--to is not after --from: swap them, or end the period on the next day")
	}
	if period.From.After(time.Now()) {
		return period, fmt.Errorf("the period begins at %s, which is in the future", period.From.Format(time.RFC3339))
	}
	return period, nil
}

// Quarter is a flag that takes a calendar quarter. It is zero if the flag was not given.
type Quarter struct{ drift.Span }

// UnmarshalText reads the flag's value.
func (q *Quarter) UnmarshalText(typed []byte) (err error) {
	q.Span, err = parseQuarter(string(typed), time.Now().UTC())
	return err
}

var (
	yearFirst    = regexp.MustCompile(`^(20\d\d)[ /-]*q([1-4])$`)
	quarterFirst = regexp.MustCompile(`^q([1-4])[ /-]*(20\d\d)$`)
)

func parseQuarter(typed string, now time.Time) (drift.Span, error) {
	const months = 3
	spelled := quarterFirst.ReplaceAllString(strings.ToLower(strings.TrimSpace(typed)), "${2}q$1")
	year, number := now.Year(), (int(now.Month())+months-1)/months
	switch parts := yearFirst.FindStringSubmatch(spelled); {
	case spelled == "":
		return drift.Span{}, nil
	case spelled == "last":
		number--
	case parts != nil:
		year, _ = strconv.Atoi(parts[1])
		number, _ = strconv.Atoi(parts[2])
	case spelled != "this":
		return drift.Span{}, fmt.Errorf("cannot tell which quarter %q is: write 2026-Q4, last or this", typed)
	}
	start := time.Date(year, time.Month((number-1)*months+1), 1, 0, 0, 0, 0, time.UTC)
	return drift.Span{From: start, Until: start.AddDate(0, months, 0)}, nil
}
