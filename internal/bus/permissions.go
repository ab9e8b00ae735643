package bus

import "context"

// CollectorSubjects returns all that a collector needs to publish to: its
// evidence on its own control plane and on some accounts, or on any if none is
// named, and its own checkpoints.
func CollectorSubjects(collector string, accounts []string) []string {
	name := token(collector)
	checkpoints := "$KV." + checkpointBucket + "." + name + ".>"
	subjects := []string{
		"driftwindow." + name + ".evidence.kubernetes." + name,
		checkpoints,
		"$JS.API.DIRECT.GET.KV_" + checkpointBucket + "." + checkpoints,
		"$JS.API.STREAM.INFO.KV_" + checkpointBucket,
	}
	calls := "driftwindow." + name + ".evidence.cloudtrail."
	if len(accounts) == 0 {
		return append(subjects, calls+"*")
	}
	// A failure can come before its account is known.
	subjects = append(subjects, calls+token(""))
	for _, account := range accounts {
		subjects = append(subjects, calls+token(account))
	}
	return subjects
}

// forbidRollups closes what no permission can: in a bucket as NATS makes it,
// whoever may write one key can clear them all with a header.
func (b *Bus) forbidRollups(ctx context.Context) error {
	stream, err := b.js.Stream(ctx, "KV_"+checkpointBucket)
	if err != nil {
		return err
	}
	if config := stream.CachedInfo().Config; config.AllowRollup {
		config.AllowRollup = false
		_, err = b.js.UpdateStream(ctx, config)
	}
	return err
}
