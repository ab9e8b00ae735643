package coverage

import "github.com/driftwindow/driftwindow/internal/drift"

func remedy(spot BlindSpot) string {
	if source := spot.Scope.Source; source.IsAuditLog() && source != drift.SourceCloudTrail {
		return otherLogRemedy(spot)
	}
	const backfill = "backfill the period with collector run --since, or collector import --cloudtrail-complete"
	const review = "review CloudTrail for the period, since Kubernetes keeps no history"
	afterwards := review
	if spot.Scope.Source == drift.SourceCloudTrail {
		afterwards = backfill
	}
	switch {
	case spot.Cause == NotLogged, spot.Cause == ParametersOmitted:
		return omissionRemedy(spot)
	case spot.Cause == Backfilling:
		return "none: the collector reads it between its polls, the newest first"
	case spot.Cause == Expired:
		return "read a bundle that was made in time, and raise --retention to keep more"
	case spot.Cause == LoggingStopped && spot.Ongoing:
		return "start the trail again, and read the period with collector run --lookup-events --since, " +
			"which needs no trail"
	case spot.Cause == LoggingStopped:
		return "read the period with collector run --lookup-events --since, which needs no trail"
	case spot.Cause == EvidenceLost && spot.Scope.Source == drift.SourceCloudTrail:
		return "read the period through another channel, such as collector run --lookup-events --since"
	case !spot.Ongoing:
		return afterwards
	case spot.Cause == TrailIdle:
		return "none if the region is quiet, since its next log file closes the spot; " +
			"else check the trail with aws cloudtrail get-trail-status"
	case spot.Cause == NotWatched && spot.Scope.ControlPlane == "":
		return "start collector run"
	case spot.Cause == NotWatched:
		return "start collector run for this control plane"
	case spot.Cause == NotRead:
		return "add a CloudTrail source for this account and region; collector doctor shows how"
	case spot.Cause == CollectorDown && spot.Scope.Source == drift.SourceKubernetes:
		return "start the collector, or check its connection to NATS; if the control plane is gone, " +
			"mark it as retired in --fleet"
	case spot.Cause == CollectorDown:
		return "start the collector, or check its connection to NATS"
	}
	return "fix the problem named; collector doctor checks the set-up"
}

// otherLogRemedy names no flag, since each cloud's reader has its own.
func otherLogRemedy(spot BlindSpot) string {
	log := spot.Scope.Source.Title()
	switch {
	case !spot.Ongoing || spot.Cause == EvidenceLost:
		return "backfill the period from " + log
	case spot.Cause == NotRead:
		return "have a collector read " + log + " of this account"
	case spot.Cause == CollectorDown:
		return "start the collector, or check its connection to NATS"
	}
	return "fix the problem named"
}
