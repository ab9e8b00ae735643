package cloudtrail

import (
	"cmp"
	"fmt"
	"time"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/target"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// Facts returns a write as evidence. If its parameters were omitted and nothing
// else says what it changed, a report of that blind spot comes first.
func (r Record) Facts(via drift.Channel) []drift.Evidence {
	if !r.Omitted() || len(target.Of(r.Call)) > 0 {
		return []drift.Evidence{r.Evidence(via)}
	}
	spot := drift.Coverage{
		Scope: drift.Scope{Source: drift.SourceCloudTrail, Account: r.Account, Region: r.Region},
		Span:  drift.Span{From: r.Time, Until: r.Time.Add(time.Second)},
		Lost:  true, Omission: drift.OmittedParameters, Service: r.Service(),
		Problem: fmt.Sprintf("%.100s called %.50s:%.100s (event %.100s), and CloudTrail omitted the parameters, "+
			"so what it changed is unknown", cmp.Or(r.Actor.Name, "someone"), r.Service(), r.Name, r.EventID),
	}
	return []drift.Evidence{spot.Evidence(via), r.Evidence(via)}
}
