package reporter

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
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
	Verdict  string        `env:"-" placeholder:"VERDICT" help:"authorized, unauthorized, false_positive or needs_follow_up. Without it the reviews so far are listed."`
	Note     string        `env:"-" placeholder:"TEXT" help:"Why."`
	Ticket   string        `env:"-" placeholder:"URL" help:"Link to a ticket."`
	Reviewer string        `placeholder:"NAME" help:"Your name, if the reporter has no sign-in (default: $$USER)."`
	Replace  bool          `env:"-" help:"Also review incidents on which a verdict stands. The earlier review stays on record."`
	Output   render.Format `short:"o" enum:"table,json" default:"table" help:"Format: table, or json for one review a line."`
}

// Help is shown by review --help.
func (*Review) Help() string {
	return `A selection of up to 500 incidents is reviewed whole or not at all.

    reporter review 3f9c2a7d41b8e605 --verdict authorized --ticket https://tickets.example.com/OPS-12
    reporter incidents --severity low --review unreviewed -o json | reporter review - --verdict authorized`
}

// Run prints the reviews that it recorded or found.
func (c *Review) Run(ctx context.Context, s cli.Streams) error {
	verdict := drift.Verdict(
		strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(strings.TrimSpace(c.Verdict))))
	switch {
	case verdict == "" && (c.Note+c.Ticket != "" || c.Replace):
		return fmt.Errorf("a review needs --verdict, one of %v", drift.Verdicts())
	case verdict != "" && !slices.Contains(drift.Verdicts(), verdict):
		return fmt.Errorf("--verdict %q is none of %v", c.Verdict, drift.Verdicts())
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
	if verdict == "" {
		reviews, err = history(ctx, service, selection)
	} else {
		reviews, err = c.submit(ctx, service, verdict, selection)
	}
	if err != nil {
		return err
	}
	return c.print(s, reviews)
}

// selection returns the incidents that were named. One that was not given as
// JSON has only its ID, and perhaps a revision.
func (c *Review) selection(stdin io.Reader) ([]drift.Incident, error) {
	var selection []drift.Incident
	add := func(item string) error {
		in, err := selected(item)
		selection = append(selection, in)
		if len(selection) > review.MaxIncidents {
			return fmt.Errorf("more than %d incidents are selected: review them in parts", review.MaxIncidents)
		}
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

func (c *Review) submit(
	ctx context.Context, service *client.Client, verdict drift.Verdict, selection []drift.Incident,
) ([]drift.Review, error) {
	s := client.Submission{
		Verdict: verdict, Note: c.Note, Ticket: c.Ticket, Reviewer: cmp.Or(c.Reviewer, os.Getenv("USER")),
	}
	for _, in := range selection {
		if in.Review.State == "" {
			current, err := service.Incident(ctx, in.ID)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", in.ID, err)
			}
			in.Review = current.Review
			if in.Revision == 0 {
				in = current
			}
		}
		if latest := in.Review.Latest; latest != nil && in.Review.State != drift.Reopened && !c.Replace {
			return nil, fmt.Errorf("%s was judged %s by %q, so nothing was recorded: "+
				"read that with reporter review %[1]s, and pass --replace to overrule it", in.ID, latest.Verdict,
				latest.Reviewer)
		}
		seen := review.On(in)
		s.Incidents = append(s.Incidents, client.Seen{ID: seen.Incident, Revision: seen.Revision, After: seen.After})
	}
	return service.Review(ctx, s)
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
			fmt.Sprint(r.Incident, "@", r.Revision), r.Time.UTC().Format(time.DateTime), string(r.Verdict), r.Reviewer,
			r.Ticket, r.Note,
		}
		for i, cell := range cells {
			cells[i] = text.Plain(cmp.Or(strings.Join(strings.Fields(cell), " "), "-"))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}
