package reporter

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cli/client"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/render"
	"github.com/driftwindow/driftwindow/internal/server/review"
	"github.com/driftwindow/driftwindow/internal/text"
)

// maxSelectionLine is far above the largest incident.
const maxSelectionLine = 16 << 20

// Review records a verdict, or lists those recorded.
type Review struct {
	Incidents []string `arg:"" name:"incident" help:"ID, or ID@REVISION to judge just the revision that you read. With -, IDs or the JSON of reporter incidents are read from standard input."`
	ServiceFlags
	// No part of a review may be left over in a variable from some other day.
	Verdict     string        `env:"-" placeholder:"VERDICT" help:"authorized, unauthorized, false_positive or needs_follow_up. With nothing to record, the reviews so far are listed."`
	Note        string        `env:"-" placeholder:"TEXT" help:"Why."`
	Ticket      string        `env:"-" placeholder:"ID" help:"A ticket's ID or link."`
	Ended       cli.Time      `env:"-" placeholder:"TIME" help:"Attest that an open window ended at this time. Give the reason in --note."`
	AcceptUntil cli.Time      `env:"-" placeholder:"TIME" help:"Accept that a window stays open until this time, or the start of this date. Give the reason in --note."`
	Reviewer    string        `placeholder:"NAME" help:"Your name, if the reporter has no sign-in (default: $$USER)."`
	Replace     bool          `env:"-" help:"Also review incidents on which a verdict, an approval or an attestation stands. The earlier review stays on record."`
	Output      render.Format `short:"o" enum:"table,json" default:"table" help:"Format: table, or json for one review a line."`
}

// Help is shown by review --help.
func (*Review) Help() string {
	return `A selection may be of any size. If any incident of it is refused, nothing is recorded.

    reporter review 3f9c2a7d41b8e605 --verdict authorized --ticket OPS-12
    reporter review 3f9c2a7d41b8e605 --ended "2026-11-03 14:00" --note "The account was closed"
    reporter incidents --severity low --review unreviewed -o json | reporter review - --verdict authorized`
}

// Run prints the reviews that it recorded or found.
func (c *Review) Run(ctx context.Context, s cli.Streams) error {
	judgements, err := c.judgements()
	if err != nil {
		return err
	}
	selection, err := c.selection(s.In)
	if err != nil {
		return err
	}
	service, err := c.client()
	if err != nil {
		return err
	}
	var reviews []drift.Review
	if len(judgements) == 0 {
		reviews, err = history(ctx, service, selection)
	} else {
		reviews, err = c.submit(ctx, service, judgements, selection)
	}
	if err != nil {
		return err
	}
	return c.print(s, reviews)
}

// judgements returns what the flags say: a verdict, an attestation, both or neither.
func (c *Review) judgements() (all []review.Judgement, _ error) {
	add := func(j review.Judgement) {
		j.Note, j.Ticket, j.Reviewer = c.Note, c.Ticket, cmp.Or(c.Reviewer, os.Getenv("USER"))
		all = append(all, j)
	}
	typed := strings.Join(strings.Fields(c.Verdict), "_")
	if typed != "" {
		verdicts, err := among("--verdict", []string{typed}, drift.Verdicts())
		if err != nil {
			return nil, err
		}
		add(review.Judgement{Verdict: verdicts[0]})
	}
	ends, accepts := !c.Ended.IsZero(), !c.AcceptUntil.IsZero()
	switch {
	case ends && accepts:
		return nil, errors.New("a window has either ended or is accepted: give --ended or --accept-until")
	case ends:
		add(review.Judgement{Verdict: drift.Attested, Ended: c.Ended.Time})
	case accepts:
		add(review.Judgement{Verdict: drift.Accepted, AcceptedUntil: c.AcceptUntil.Time})
	}
	if len(all) == 0 && (c.Note+c.Ticket != "" || c.Replace) {
		return nil, fmt.Errorf("a review needs --verdict, one of %v, or --ended or --accept-until", drift.Verdicts())
	}
	return all, nil
}

// selection returns the incidents that were named. One that was not given as
// JSON has only its ID, and perhaps a revision.
func (c *Review) selection(stdin io.Reader) ([]drift.Incident, error) {
	var selection []drift.Incident
	add := func(item string) error {
		in, err := selected(item)
		selection = append(selection, essentials(in))
		return err
	}
	for _, arg := range c.Incidents {
		var err error
		if arg == "-" {
			err = eachLine(stdin, add)
		} else {
			err = add(strings.TrimSpace(arg))
		}
		if err != nil {
			return nil, err
		}
	}
	if len(selection) == 0 {
		return nil, errors.New("standard input names no incident")
	}
	return selection, nil
}

func eachLine(r io.Reader, each func(string) error) error {
	r, err := text.Open(r)
	if err != nil {
		return fmt.Errorf("read standard input: %w", err)
	}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxSelectionLine)
	for lines.Scan() {
		if line := strings.TrimSpace(lines.Text()); line != "" {
			if err := each(line); err != nil {
				return err
			}
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read standard input: %w", err)
	}
	return nil
}

func selected(item string) (in drift.Incident, err error) {
	if strings.HasPrefix(item, "{") {
		if json.Unmarshal([]byte(item), &in) != nil || in.ID == "" || in.Review.State == "" {
			return in, errors.New("a line is not an incident as reporter incidents --output json prints it")
		}
		return in, nil
	}
	id, revision, pinned := strings.Cut(strings.ToLower(item), "@")
	in.ID = id
	if pinned {
		in.Revision, err = strconv.Atoi(revision)
	}
	if err != nil || pinned && in.Revision < 1 || id == "" || strings.ContainsAny(id, " \t,") {
		return in, fmt.Errorf("%.40q is not an ID or ID@REVISION: give one to an argument or a line", item)
	}
	return in, nil
}

func history(ctx context.Context, service *client.Client, selection []drift.Incident) ([]drift.Review, error) {
	var all []drift.Review
	for _, in := range selection {
		reviews, err := service.Reviews(ctx, in.ID)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", in.ID, err)
		}
		all = append(all, reviews...)
	}
	return all, nil
}

func (c *Review) print(s cli.Streams, reviews []drift.Review) error {
	if len(reviews) == 0 {
		fmt.Fprintln(s.Err, "No reviews yet. Record one with --verdict.")
		return nil
	}
	if c.Output == render.JSON {
		for _, r := range reviews {
			if err := render.Line(s.Out, r); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(s.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "INCIDENT\tREVIEWED (UTC)\tVERDICT\tREVIEWER\tTICKET\tNOTE")
	for _, r := range reviews {
		if !r.Authenticated {
			r.Reviewer += " (unauthenticated)"
		}
		cells := []string{
			fmt.Sprint(r.Incident, "@", r.Revision), r.Time.UTC().Format(time.DateTime),
			cmp.Or(render.Claim(r), string(r.Verdict)), r.Reviewer, r.Ticket, r.Note,
		}
		for i, cell := range cells {
			cells[i] = text.Plain(cmp.Or(strings.Join(strings.Fields(cell), " "), "-"))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}
