package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/test/aws"
	"github.com/driftwindow/driftwindow/test/sandbox"
)

// benchPrompt makes databases public, one after another, under a poll of ten
// minutes. CloudTrail comes through SQS with no delay of its own.
func benchPrompt(ctx context.Context, b *bench) error {
	const poll = 10 * time.Minute
	sandbox.Quiet()
	box, err := sandbox.Start(ctx, sandbox.Options{Bin: b.bin, Poll: poll})
	if err != nil {
		return err
	}
	defer box.Stop()
	databases := make([]sandbox.Resource, b.scaled(15))
	for i := range databases {
		databases[i] = sandbox.Database(fmt.Sprint("ledger-", i))
	}
	if err := box.Sync(ctx, databases...); err != nil {
		return err
	}
	reporter, err := box.Serve(ctx, "127.0.0.1:0", "--prompt-severity=high")
	if err != nil {
		return err
	}
	// The limit is raised, since it is the path that is measured.
	if _, err := box.CollectAndPrompt(ctx, reporter, []string{"rds.aws.upbound.io"}, "--prompt-rate=1200"); err != nil {
		return err
	}

	var exposed, reported []time.Duration
	for _, db := range databases {
		truth, window, err := expose(ctx, box, reporter, db)
		if err != nil {
			return err
		}
		exposed, reported = append(exposed, truth), append(reported, window)
	}
	slices.Sort(exposed)
	for _, f := range []figure{
		{
			work: fmt.Sprintf("True exposure with a prompt, median of %d", len(exposed)),
			got:  seconds(exposed[len(exposed)/2]),
		},
		{work: "True exposure, longest", got: seconds(slices.Max(exposed))},
		{work: "Reported window, longest", got: seconds(slices.Max(reported))},
	} {
		f.against, f.baseline, f.must = "the poll interval", seconds(poll), 0.01
		b.report(f)
	}
	return nil
}

// expose returns how long a database was public, by the emulator and by its incident.
func expose(
	ctx context.Context, box *sandbox.Sandbox, reporter *sandbox.Reporter, db sandbox.Resource,
) (truth, window time.Duration, _ error) {
	if err := box.Cloud.As(aws.CLI("dba@example.com")).ModifyDatabase(db.Name,
		aws.DatabaseChange{PubliclyAccessible: new(true)}); err != nil {
		return 0, 0, err
	}
	var change, revert aws.Call
	err := box.Until(ctx, func() error {
		writes := box.Cloud.Writes(db.Name)
		if len(writes) != 3 {
			return fmt.Errorf("%s has had %d writes, and not its creation, the change and the revert",
				db.Name, len(writes))
		}
		change, revert = writes[1], writes[2]
		incidents, err := reporter.List(ctx, db)
		if err != nil {
			return err
		}
		if len(incidents) != 1 || incidents[0].Outcome != drift.Reverted ||
			incidents[0].Window.End.Evidence != revert.ID || len(incidents[0].Prompts) == 0 {
			return fmt.Errorf("%s has no single incident that was prompted, and ended by the provider's call: %+v",
				db.Name, incidents)
		}
		window = incidents[0].Window.Longest(time.Now()).Duration()
		return nil
	})
	return revert.Time.Sub(change.Time), window, err
}
