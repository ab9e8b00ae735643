package reporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cloud/aws/cloudtrail"
	"github.com/driftwindow/driftwindow/internal/correlate"
	"github.com/driftwindow/driftwindow/internal/coverage"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/output/export"
	"github.com/driftwindow/driftwindow/internal/output/render"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/text"
	"github.com/driftwindow/driftwindow/internal/watch/recording"
)

// Replay finds the incidents in recorded files, with no server and no network.
type Replay struct {
	Kube               string   `required:"" placeholder:"FILE" help:"A recorded watch of managed resources and Events, or - for standard input."`
	Cloudtrail         []string `sep:"none" placeholder:"PATH" help:"A file or folder of CloudTrail records, or -. Repeatable."`
	CloudtrailComplete bool     `help:"Declare that the files hold every call between their first and last record, per account and region."`
	ControlPlane       string   `default:"default" placeholder:"NAME" help:"Name of the recorded control plane, on which the IDs depend."`
	At                 cli.Time `placeholder:"TIME" help:"Take this as now, and ignore later evidence. The default is the last evidence."`
	Explain            bool     `help:"Print each incident's evidence and reasons in place of the table."`
	Sort               string   `enum:"start,owner" default:"start" help:"Order: start, or owner, which groups the table."`
	ListFlags
	WhoseFlags
	RuleFlags
}

// Run prints the incidents of whatever can be read, and then fails if
// something could not.
func (c *Replay) Run(ctx context.Context, s cli.Streams) error {
	paths := append([]string{c.Kube}, c.Cloudtrail...)
	switch i := slices.Index(paths, "-"); {
	case i >= 0 && slices.Contains(paths[i+1:], "-"):
		return errors.New("standard input can be read only once: give - to one flag, and files to the others")
	case c.Explain && c.Output != render.Table:
		return errors.New("--explain prints text: leave it out, since --output json holds the same reasons")
	}
	labels, err := c.labels()
	if err != nil {
		return err
	}
	rules, err := c.rules(s)
	if err != nil {
		return err
	}
	index := replay.NewIndex(rules, c.At.Time)
	unread := c.read(ctx, s, index.Add)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	found := index.Report()
	if unread != nil && len(found.Resources) == 0 {
		return unread // An empty list would pass for a clean record.
	}
	found.Incidents = c.chosen(found.Incidents, labels)
	return errors.Join(unread,
		c.print(s, found, coverage.ExpectedCollectors{c.ControlPlane: rules.Planes[c.ControlPlane].Retired}))
}

// rules returns the rules as of --at.
func (c *Replay) rules(s cli.Streams) (correlate.Rules, error) {
	_, rules, err := c.load()
	switch plane, listed := rules.Planes[c.ControlPlane]; {
	case err == nil && c.Fleet != "" && !listed:
		fmt.Fprintf(s.Err, "Fleet: it has no control plane %q, so none of it applies; "+
			"pass one of its names as --control-plane.\n", c.ControlPlane)
	case !c.At.IsZero() && c.At.Before(plane.Retired):
		plane.Retired = time.Time{}
		rules.Planes[c.ControlPlane] = plane
	}
	return rules, err
}

// chosen returns the incidents that the filters select, in the order of --sort.
func (c *Replay) chosen(incidents []drift.Incident, labels []string) []drift.Incident {
	incidents = slices.DeleteFunc(incidents, func(in drift.Incident) bool {
		has := drift.LabelPairs(in.Labels)
		lacksLabel := slices.ContainsFunc(labels, func(label string) bool { return !slices.Contains(has, label) })
		return lacksLabel || c.Owner != "" && in.Owner.Name != c.Owner
	})
	if c.Sort == byOwner {
		slices.SortStableFunc(incidents, func(a, b drift.Incident) int {
			return render.CompareOwners(a.Owner.Name, b.Owner.Name)
		})
	}
	return incidents
}

func (c *Replay) read(ctx context.Context, s cli.Streams, sink drift.Sink) error {
	var uncertainty recording.Uncertainty
	var kubeErr error
	var reading sync.WaitGroup
	reading.Go(func() {
		uncertainty, kubeErr = recording.Read(ctx, c.Kube, s.In, c.ControlPlane, ruleset.Controllers(), sink)
	})
	read, trailErr := cloudtrail.Files(ctx, c.Cloudtrail, s.In, c.CloudtrailComplete, sink)
	reading.Wait()
	for _, note := range read.Notes {
		fmt.Fprintf(s.Err, "CloudTrail: %s.\n", text.Plain(note.String()))
	}
	if len(c.Cloudtrail) > 0 {
		fmt.Fprintf(s.Err, "CloudTrail: %s.\n", read)
	}
	for _, warning := range uncertainty.Warnings() {
		fmt.Fprintf(s.Err, "Kubernetes: %s.\n", warning)
	}
	return errors.Join(kubeErr, trailErr)
}

func (c *Replay) print(s cli.Streams, found replay.Report, roster coverage.ExpectedCollectors) error {
	var summary render.Summary
	var err error
	if incidents := export.Listed(found.Incidents); c.Explain {
		summary, err = render.Explanations(found.Cited(), found.Now).Write(s.Out, incidents)
	} else {
		summary, err = c.list(s.Out, incidents, c.Sort, found.Now)
	}
	if err != nil {
		return err
	}
	return errors.Join(summary.Write(s.Err), render.Findings(s.Err, c.survey(found, roster)))
}

func (c *Replay) survey(found replay.Report, roster coverage.ExpectedCollectors) coverage.Report {
	report := roster.Survey(found.Watch, found.Managed(), coverage.Query{Now: found.Now})
	report.Loops, report.Unmatched = found.Loops, tally(found.Unmatched)
	report.Providers = found.ProviderSettings(c.ControlPlane)
	for i, spot := range report.BlindSpots {
		switch spot.Cause {
		case coverage.NotRead:
			report.BlindSpots[i].Detail = "no CloudTrail files are known to be complete for this period"
			report.BlindSpots[i].Remedy = "pass its files with --cloudtrail, " +
				"and --cloudtrail-complete if none is missing"
		case coverage.NotWatched:
			report.BlindSpots[i].Detail = "the recording does not cover this time"
			report.BlindSpots[i].Remedy = "replay a longer recording, or review CloudTrail for the period"
		}
	}
	return report
}

func tally(calls []drift.Evidence) []coverage.Unmatched {
	counts := map[coverage.Unmatched]int{}
	for _, e := range calls {
		counts[coverage.Unmatched{
			Account: e.Call.Account, Region: e.Call.Region, Source: e.Call.Source, Name: e.Call.Name,
		}]++
	}
	kinds := slices.SortedFunc(maps.Keys(counts), func(a, b coverage.Unmatched) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region),
			cmp.Compare(a.Source, b.Source), cmp.Compare(a.Name, b.Name))
	})
	for i, kind := range kinds {
		kinds[i].Count = counts[kind]
	}
	return kinds
}
